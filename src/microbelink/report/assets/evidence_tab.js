// What is known about a disease or a microbe: the tables of `evidence`.

const MAX_CONSENSUS_NAMES = 8;
const isEstablished = (row) => Boolean(row.direction) && row.direction_q <= PAYLOAD.max_fdr;
const isSpecific = (row) => row.specificity > 0 && row.specificity_q <= PAYLOAD.max_fdr;
const getTaxonRank = (row) => row.microbe.taxon_rank || null;
const getTaxonRankIndex = (rank) => (rank ? PAYLOAD.taxon_ranks.indexOf(rank) : null);

function createEntityColumns(entityType, rows) {
  return [
    {
      title: capitalizeText(entityType),
      getValue: (row) => row[entityType].name,
      renderCell: (row) => renderName(row[entityType]),
      isPrimary: true,
    },
    entityType === "microbe" &&
      rows.some(getTaxonRank) && {
        title: "Taxonomic rank",
        getValue: (row) => getTaxonRankIndex(getTaxonRank(row)),
        renderCell: getTaxonRank,
        descending: true,
        ...COLLAPSIBLE,
      },
  ];
}

function createEntityFilters(entityType, rows) {
  const compareRanks = (a, b) => getTaxonRankIndex(a) - getTaxonRankIndex(b);
  return [
    createTextFilter(capitalizeText(entityType), (row) => getNames(row[entityType])),
    entityType === "microbe" &&
      createValueFilter("Taxonomic rank", rows, getTaxonRank, compareRanks),
  ];
}

function renderConsensusGroup(title, rows, describeRow) {
  const hasSeveralSites = rows[0]?.disease.sites.length > 1;
  const items = rows.slice(0, MAX_CONSENSUS_NAMES).map((row) => {
    const details = joinChildren([hasSeveralSites && row.body_site, describeRow(row)], ", ");
    return createElement(
      "li",
      null,
      createButton("link", renderName(row.microbe), () => openFinding(row)),
      createElement("small", null, " ", details),
    );
  });
  const overflow = rows.length - items.length;
  return createElement(
    "div",
    null,
    createElement("h3", null, title),
    items.length ? createElement("ul", null, items) : createHint("None."),
    overflow > 0 && createHint(`and ${formatInteger(overflow)} more in the table`),
  );
}

/** Render the microbes whose direction is established, and those specific to `disease`. */
function renderConsensus(disease) {
  const established = disease.evidence.filter(isEstablished);
  const specific = disease.evidence.filter(isSpecific);
  specific.sort((a, b) => a.specificity_q - b.specificity_q);
  const legend = getElement("consensus-legend").content.cloneNode(true);
  if (!established.length && !specific.length) {
    const text = "Nothing is established yet: too few studies agree on any microbe.";
    return [createElement("p.verdict", null, text), legend];
  }
  const groups = Object.keys(ARROWS).map((direction) =>
    renderConsensusGroup(
      renderDirection(direction, `Established as ${direction}`),
      established.filter((row) => row.direction === direction),
      (row) => `${row[direction]} of ${formatStudyCount(row.studies)}`,
    ),
  );
  const describeOdds = (row) =>
    `${formatStudyCount(row.studies)}, ${formatRatio(2 ** row.specificity)} the odds`;
  groups.push(renderConsensusGroup("Specific to this disease", specific, describeOdds));
  return [createElement("div.consensus", null, groups), legend];
}

function renderFindingChips(row) {
  const chips = [
    isEstablished(row) ? createChip("established", "replicating") : null,
    isSpecific(row) ? createChip("specific", "") : null,
  ];
  return chips.some(Boolean) && chips;
}

function renderEvidenceTab(entity) {
  const rowType = OTHER_TYPE[entity.type];
  const rows = entity.evidence;
  const getStudies = (row) => getStudyIds(getFindingRecords(row));
  const strengths = Object.entries({ established: isEstablished, specific: isSpecific }).filter(
    ([, predicate]) => rows.some(predicate),
  );
  const table = renderTable({
    id: "list",
    nameParts: [entity.name, "evidence"],
    rows,
    columns: [
      ...createEntityColumns(rowType, rows),
      hasValues(rows, "body_site") && createColumn("Body site", "body_site", COLLAPSIBLE),
      createColumn(capitalizeText(EVIDENCE_UNIT), "studies", NUMERIC),
      rows.some((row) => row.raised + row.lowered) && DIRECTION_COUNTS_COLUMN,
      strengths.length > 0 &&
        createColumn("Strength", "direction_q", { renderCell: renderFindingChips, ...COLLAPSIBLE }),
      hasValues(rows, "last_year") &&
        createColumn("Years", "last_year", {
          renderCell: (row) => getUniqueValues([row.first_year, row.last_year]).join("–"),
          className: "optional.nowrap",
          descending: true,
        }),
    ],
    filters: [
      ...createEntityFilters(rowType, rows),
      createValueFilter("Body site", rows, (row) => row.body_site),
      createValueFilter("Consensus", rows, (row) => row.direction),
      createSelectFilter("Strength", strengths),
    ],
    openRow: openFinding,
    getStudies,
    toCsvRecord: (row) => ({ ...toPairCsvRecord(row), reported_in: getStudies(row).join("; ") }),
    emptyText: "The data holds no record of it.",
  });
  const hint = "Choose a row for its studies. Those of a subtype count for its disease too.";
  return [
    entity.type === "disease" && PAYLOAD.has_studies && renderConsensus(entity),
    table,
    rows.length > 0 && createHint(hint),
  ];
}

function renderSimilarDiseasesTab(disease) {
  const rows = unpackTable(PAYLOAD.similar_diseases).filter((row) => row.disease === disease.name);
  const getNeighbor = (row) => resolveName("disease", row.similar_disease).entity;
  const renderCell = (row) => row.similarity.toFixed(2);
  const table = renderTable({
    id: "list",
    nameParts: [disease.name, "similar diseases"],
    rows,
    columns: [
      createColumn("Disease", "similar_disease", { isPrimary: true }),
      hasValues(rows, "body_site") && createColumn("Body site", "body_site", COLLAPSIBLE),
      createColumn("Similarity", "similarity", { renderCell, ...NUMERIC }),
      createColumn("Microbes that agree", "same_direction", NUMERIC),
      createColumn("Microbes that disagree", "opposite_direction", OPTIONAL_NUMERIC),
    ],
    filters: [
      createTextFilter("Disease", (row) => getNames(getNeighbor(row))),
      createValueFilter("Body site", rows, (row) => row.body_site),
    ],
    openRow: (row) => navigateToEntity(getNeighbor(row)),
    emptyText: "No other disease has microbes that change in the same directions.",
  });
  const hint =
    "Similarity is the cosine of two diseases’ raised and lowered microbes at one body site. " +
    "Diseases that were examined in one study look more alike than they are.";
  return [table, rows.length > 0 && createHint(hint)];
}
