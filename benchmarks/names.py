"""Measure how many names resolve. Data sets that are not cached are downloaded."""

from timing import print_cells, print_header

import microbelink as ml

DATASETS = ("example", "hmdad-paper", "disbiome-paper", "combined-paper", "atlas")


def format_fractions(data: ml.Associations) -> list[str]:
    cells = []
    for axis in (data.microbe_axis, data.disease_axis):
        resolved_count = sum(bool(identity.id) for identity in axis.identities)
        ancestor_count = sum(identity.has_lineage for identity in axis.identities)
        cells += [f"{resolved_count / len(axis):.1%}", f"{ancestor_count / len(axis):.1%}"]
    return cells


def main() -> None:
    print_header("Data", "Microbes resolved", "or placed", "Diseases resolved", "or placed")
    for name in DATASETS:
        print_cells(f"`{name}`", *format_fractions(ml.load(name)))


if __name__ == "__main__":
    main()
