"""Similarities that do not depend on the associations: functional, semantic and taxonomic."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from microbelink.core.arrays import build_indicator
from microbelink.core.associations import Associations
from microbelink.core.exceptions import InputError
from microbelink.core.fingerprint import get_data_metadata
from microbelink.core.formatting import format_count, format_values
from microbelink.core.typing import EntityType, FilePath, FloatArray
from microbelink.datasets.load import Source, load
from microbelink.io.result import Result
from microbelink.io.source import STANDARD_INPUT
from microbelink.readers.columns import TableSource
from microbelink.readers.gene_families import read_family_links, read_genomes
from microbelink.readers.genes import read_disease_genes, read_gene_network
from microbelink.resolution.cross_reference import match_genomes
from microbelink.resolution.resolver import ResolverConfig
from microbelink.similarity.association_index import compute_association_index, find_core_families
from microbelink.similarity.functional import compute_functional_similarity, compute_gene_similarity
from microbelink.similarity.lineage import compute_lineage_similarity


def disease_similarity(
    data: Source,
    disease_genes: TableSource | None = None,
    gene_network: TableSource | None = None,
    *,
    ontology: FilePath | None = None,
    mapping: FilePath | Mapping[str, str] | None = None,
) -> Result:
    """Compute the functional or the semantic similarity of the diseases in `data`.

    With both gene tables, the similarity is functional (MNNMDA, equations 2 to 5): each gene of one
    disease takes its best network score with a gene of the other, and the scores are averaged over
    the genes of both. With neither, it is semantic: the Jaccard index of two diseases' ontology
    terms, ancestors included.

    Parameters
    ----------
    data : Associations, str, path, DataFrame or array
        The associations, or any source that `load` accepts. Only the diseases are used.
    disease_genes : path or DataFrame, optional
        A table in DisGeNET's layout, or with two columns: disease and gene.
    gene_network : path or DataFrame, optional
        A table in HumanNet's layout, or with three columns: two genes and a score.
    ontology : path, optional
        The disease ontology, as for `load`. Pass the one that `data` was loaded with.
    mapping : path or mapping of str to str, optional
        Name overrides, as for `load`. Pass those that `data` was loaded with.

    Returns
    -------
    Result
        Two tables. `similarity` is the square matrix of the covered diseases, which `load` accepts
        as `disease_similarity`. `coverage` has one row per disease, with its identifier and its
        number of genes or ancestors.

    Raises
    ------
    InputError
        If only one gene table is passed, a table cannot be read, or no disease is covered.
    """
    _check_table_pair(disease_genes=disease_genes, gene_network=gene_network)
    associations = _load_associations(data, ontology=ontology, mapping=mapping)
    if disease_genes is None or gene_network is None:
        return _build_lineage_result(associations, "disease")

    axis, config = associations.disease_axis, ResolverConfig(mapping=mapping, ontology=ontology)
    network = read_gene_network(gene_network)
    table = read_disease_genes(disease_genes, axis, network, config)
    # A gene outside the network still has a similarity of 1 with itself.
    genes = network.genes.append(table.genes.difference(network.genes))
    rows, columns = table.matrix.nonzero()
    sets = build_indicator(rows, genes.get_indexer(table.genes)[columns], (len(axis), len(genes)))
    gene_counts, used_genes = np.diff(sets.indptr), np.unique(sets.indices)
    gene_similarity = compute_gene_similarity(network.ends, network.scores, len(genes))
    values = compute_functional_similarity(sets[gene_counts > 0], gene_similarity)
    coverage = {
        "covered": gene_counts > 0,
        "genes": gene_counts,
        "genes_in_network": np.diff(sets[:, : len(network.genes)].indptr),
        "matched": list(map("; ".join, table.matched)),
    }
    notes = [
        *network.notes,
        *table.notes,
        f"The network contains {np.count_nonzero(used_genes < len(network.genes)):,} of "
        f"{format_count(len(used_genes), 'disease gene')}; the others count only where two "
        "diseases share them.",
    ]
    return _build_result(associations, "disease", "functional", values, coverage, notes)


def microbe_similarity(
    data: Source,
    gene_families: TableSource | None = None,
    family_links: TableSource | None = None,
    *,
    min_score: float | None = None,
    taxonomy: FilePath | None = None,
    mapping: FilePath | Mapping[str, str] | None = None,
) -> Result:
    """Compute the functional or the taxonomic similarity of the microbes in `data`.

    With both gene family tables, the similarity is Kamneva's association index,
    `E(U,V) / (E(U,U) + E(V,V) + E(U,V))`, where U and V are the gene families unique to each of two
    genomes and E counts network edges. With neither, it is taxonomic: the Jaccard index of two
    microbes' taxa, ancestors included.

    Parameters
    ----------
    data : Associations, str, path, DataFrame or array
        The associations, or any source that `load` accepts. Only the microbes are used.
    gene_families : path or DataFrame, optional
        STRING's `species.mappings` or `COG.mappings`, or two columns: genome and family.
    family_links : path or DataFrame, optional
        STRING's `COG.links`, or three columns: two families and a score.
    min_score : float, optional
        The minimum score of an edge in `family_links`. By default every row is an edge.
    taxonomy : path, optional
        The taxonomy, as for `load`. Pass the one that `data` was loaded with.
    mapping : path or mapping of str to str, optional
        Name overrides, as for `load`. Pass those that `data` was loaded with.

    Returns
    -------
    Result
        Two tables. `similarity` is the square matrix of the covered microbes, which `load` accepts
        as `microbe_similarity`. `coverage` has one row per microbe, with its identifier and its
        number of genomes and gene families, or of ancestors.

    Raises
    ------
    InputError
        If only one gene family table is passed, `min_score` is passed without `family_links`, a
        table cannot be read, or no microbe is covered.
    """
    _check_table_pair(gene_families=gene_families, family_links=family_links)
    if min_score is not None and family_links is None:
        raise InputError("`min_score` filters `family_links`. Pass both, or neither.")
    associations = _load_associations(data, taxonomy=taxonomy, mapping=mapping)
    if gene_families is None or family_links is None:
        return _build_lineage_result(associations, "microbe")

    axis, config = associations.microbe_axis, ResolverConfig(mapping=mapping, taxonomy=taxonomy)
    network = read_family_links(family_links, -np.inf if min_score is None else min_score)
    genomes = read_genomes(gene_families, network)
    members = match_genomes(axis, genomes.names.tolist(), config)
    families = find_core_families(members, genomes.families)
    family_counts = np.diff(families.indptr)
    if not family_counts.any():
        raise InputError(
            f"{genomes.source_name} has gene families for none of the data's microbes. Its genomes "
            f"are {format_values(genomes.names, 3)}; the data has {format_values(axis.names, 3)}."
        )
    values = compute_association_index(families[family_counts > 0], network.edges)
    np.fill_diagonal(values, 1.0)
    coverage = {
        "covered": family_counts > 0,
        "genomes": np.diff(members.indptr),
        "families_in_network": family_counts,
    }
    notes = [
        *network.notes,
        *genomes.notes,
        f"The association index uses {len(np.unique(members.indices)):,} of "
        f"{format_count(len(genomes.names), 'genome')} and "
        f"{format_count(network.edges.nnz, 'link')} between gene families.",
    ]
    result = _build_result(associations, "microbe", "functional", values, coverage, notes)
    result.about["min_score"] = min_score
    return result


def _check_table_pair(**tables: TableSource | None) -> None:
    """Raise for an incomplete pair or a missing file, before the slow read of either table."""
    if sum(table is None for table in tables.values()) == 1:
        names = "` and `".join(tables)
        raise InputError(f"Functional similarity needs both `{names}`. Pass both, or neither.")
    for path in tables.values():
        if isinstance(path, str | PathLike) and path != STANDARD_INPUT and not Path(path).exists():
            raise InputError(f"Cannot read {path}: there is no such file. Check the path.")


def _load_associations(data: Source, **options: Any) -> Associations:
    return data if isinstance(data, Associations) else load(data, **options)


def _build_lineage_result(associations: Associations, entity_type: EntityType) -> Result:
    axis = associations.axis(entity_type)
    kind = "semantic" if entity_type == "disease" else "taxonomic"
    covered = np.array([identity.has_lineage for identity in axis.identities])
    if not covered.any():
        raise InputError(
            f"None of the data's {entity_type}s ({format_values(axis.names, 3)}) is resolved, so "
            f"there is no {kind} similarity. Load without `resolve=False`, or pass a `mapping`."
        )
    values = compute_lineage_similarity(axis.take(np.flatnonzero(covered)))
    coverage = {"covered": covered, "ancestors": [len(i.ancestors) for i in axis.identities]}
    return _build_result(associations, entity_type, kind, values, coverage)


def _build_result(
    associations: Associations,
    entity_type: EntityType,
    kind: str,
    values: FloatArray,
    coverage: Mapping[str, Any],
    notes: Sequence[str] = (),
) -> Result:
    """Label `values`, whose rows are the entities where `coverage["covered"]` is true."""
    axis, covered = associations.axis(entity_type), coverage["covered"]
    names, ids = axis.names[covered], [identity.id for identity in axis.identities]
    tables = {
        "similarity": pd.DataFrame(values, index=names.rename(entity_type), columns=names),
        "coverage": pd.DataFrame(
            {entity_type: axis.names, "covered": covered, "id": ids, **coverage}
        ),
    }
    total = format_count(len(axis), entity_type)
    notes = [f"{kind.capitalize()} similarity covers {len(names):,} of {total}.", *notes]
    return Result(tables, {**get_data_metadata(associations), "similarity_kind": kind}, notes)
