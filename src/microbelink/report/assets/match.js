// The entry point of the page that `match` writes.

const isSignificant = (row) => row.q_value <= PAYLOAD.max_fdr;
const HAS_DIRECTIONS = hasValues(TABLES.hits, "direction");

/** Return the names of the entity called `name`, or `name` alone if the data lacks it. */
const getKnownNames = (entitiesByName, name) =>
  entitiesByName.has(name) ? getNames(entitiesByName.get(name)) : [name];
const getDiseaseNames = (row) => getKnownNames(DISEASES_BY_NAME, row.disease);

// Sorted by p-value, which breaks the many ties in q.
const Q_VALUE_COLUMN = createColumn("q", "p_value", {
  renderCell: (row) =>
    createElement(isSignificant(row) ? "b" : "span.muted", null, formatPValue(row.q_value)),
  className: "number",
});

function createMicrobeColumns(rows) {
  const renderCell = (row) => renderTaxon(row.microbe);
  return [
    createColumn("Microbe", "microbe", { renderCell, isPrimary: true }),
    hasValues(rows, "taxon_rank") && createColumn("Taxonomic rank", "taxon_rank", COLLAPSIBLE),
  ];
}

function createMicrobeFilters(rows) {
  const getTexts = (row) => [row.given_as, ...getKnownNames(MICROBES_BY_NAME, row.microbe)];
  return [
    createTextFilter("Microbe", getTexts),
    createValueFilter("Taxonomic rank", rows, (row) => row.taxon_rank),
  ];
}

/** Create a column of bars of length `row[totalKey]`, stacked by agreement in direction. */
function createAgreementColumn(rows, totalKey) {
  const maxTotal = rows.reduce((max, row) => Math.max(max, row[totalKey]), 0);
  const renderCell = ({ same_direction: same, opposite_direction: opposite, [totalKey]: total }) => {
    const segments = Object.entries({ same, opposite, undirected: total - same - opposite })
      .filter(([, count]) => count)
      .map(([className, count]) =>
        createElement(`i.${className}`, { style: `width: ${(100 * count) / maxTotal}%` }),
      );
    const labels = [same && `${same}\u00a0same`, opposite && `${opposite}\u00a0opposite`];
    const bar = createElement("span.stacked-bar", null, segments);
    return total > 0 && createElement("span", null, bar, joinChildren(labels, ", "));
  };
  const getValue = (row) => row.same_direction - row.opposite_direction;
  return { title: "Their direction", getValue, renderCell, descending: true, ...COLLAPSIBLE };
}

function createTestedColumn(rows) {
  if (!rows.some((row) => "tested" in row)) return null;
  const renderCell = (row) => (row.tested ? "yes" : "no");
  return createColumn("Tested here", "tested", { renderCell, ...OPTIONAL_NUMERIC });
}

function getHitsOptions(rows) {
  const directionColumn = createColumn("In this study", "direction", {
    renderCell: (row) => renderDirection(row.direction) ?? row.direction,
    ...COLLAPSIBLE,
  });
  const inputColumns = [
    ["Your effect", "effect", formatScore],
    ["Your q", "q_value", formatPValue],
  ].map(
    ([title, key, format]) =>
      rows.some((row) => row[key] != null) &&
      createColumn(title, key, {
        renderCell: (row) =>
          row[key] != null && [createElement("span.narrow-only", null, `${title} `), format(row[key])],
        className: "number.optional",
        collapses: true,
      }),
  );
  const statusColumn = {
    title: "Status",
    getValue: (row) => PAYLOAD.statuses.indexOf(row.status),
    renderCell: (row) => createChip(row.status, row.status),
  };
  const evidenceColumns = PAYLOAD.disease
    ? [
        statusColumn,
        createColumn("Earlier studies", "studies", OPTIONAL_NUMERIC),
        HAS_DIRECTIONS && createAgreementColumn(rows, "studies"),
        createFlagColumn(rows),
      ]
    : [
        createColumn("Diseases known", "diseases", {
          renderCell: (row) =>
            row.resolution === "unresolved" ? createChip("not understood", "notice") : row.diseases,
          ...NUMERIC,
        }),
        createColumn("Given as", "given_as", { className: "optional.wrap-anywhere" }),
      ];
  return {
    columns: [
      ...createMicrobeColumns(rows),
      HAS_DIRECTIONS && directionColumn,
      ...inputColumns,
      ...evidenceColumns,
    ],
    filters: [...createMicrobeFilters(rows), createValueFilter("Status", rows, (row) => row.status)],
    getStudies: PAYLOAD.disease && ((row) => getStudyIds(getHitRecords(row))),
  };
}

const getRankingOptions = (rows) => ({
  columns: [
    RANK_COLUMN,
    createColumn("Disease", "disease", { isPrimary: true }),
    createColumn("Shared hits", "overlap", NUMERIC),
    HAS_DIRECTIONS && createAgreementColumn(rows, "overlap"),
    createColumn("Studies", "studies", OPTIONAL_NUMERIC),
    Q_VALUE_COLUMN,
  ],
  filters: [
    createTextFilter("Disease", getDiseaseNames),
    createSelectFilter("Resemblance", [["closer than chance", isSignificant]]),
  ],
});

const getEnrichmentOptions = () => ({
  columns: [
    createColumn("Set", "set", { isPrimary: true }),
    createColumn("Taxa", "size", OPTIONAL_NUMERIC),
    { title: "In this study", getValue: (row) => row.effect, renderCell: renderTrend, ...COLLAPSIBLE },
    createColumn("Effect", "effect", { renderCell: (row) => row.effect.toFixed(2), ...NUMERIC }),
    Q_VALUE_COLUMN,
  ],
  filters: [
    createTextFilter("Set", (row) => [row.set, ...getDiseaseNames(row)]),
    createSelectFilter("Enrichment", [["significant", isSignificant]]),
  ],
  emptyText: "No set could be tested.",
});

const getStudiesOptions = (rows) => ({
  columns: [
    {
      title: "Study",
      getValue: formatCitation,
      renderCell: (row) => [formatCitation(row), createElement("small.study-title", null, row.title)],
      isPrimary: true,
    },
    createColumn("Disease", "disease", COLLAPSIBLE),
    hasValues(rows, "body_site") && createColumn("Body site", "body_site", COLLAPSIBLE),
    hasValues(rows, "cases") &&
      createColumn("Size", "cases", { renderCell: formatSampleSize, ...COLLAPSIBLE }),
    createColumn("Shared hits", "overlap", NUMERIC),
    HAS_DIRECTIONS && createAgreementColumn(rows, "overlap"),
    { title: "Link", getValue: (row) => row.study, renderCell: createStudyLink, ...COLLAPSIBLE },
  ],
  filters: [
    createTextFilter("Find", (row) => [row.study, row.authors, row.title, ...getDiseaseNames(row)]),
  ],
  getStudies: (row) => row.study,
  emptyText: "No named study shares a hit.",
});

const getNextOptions = (rows) => ({
  columns: [
    RANK_COLUMN,
    ...createMicrobeColumns(rows),
    ...createCandidateColumns(rows),
    createTestedColumn(rows),
  ],
  filters: [...createMicrobeFilters(rows), ...createCandidateFilters(rows)],
  cuts: rows.length < PAYLOAD.top ? [] : [{ position: rows.length, rank: rows.at(-1).rank + 1 }],
});

const getMissedOptions = (rows) => ({
  columns: [
    ...createMicrobeColumns(rows),
    createColumn("Studies", "studies", NUMERIC),
    DIRECTION_COUNTS_COLUMN,
    createTestedColumn(rows),
  ],
  filters: createMicrobeFilters(rows),
  getStudies: (row) => getStudyIds(getRecordsByName(row.microbe)),
});

const OPTION_GETTERS = {
  hits: getHitsOptions,
  ranking: getRankingOptions,
  enrichment: getEnrichmentOptions,
  studies: getStudiesOptions,
  next: getNextOptions,
  missed: getMissedOptions,
};

function renderResultTable(container) {
  const id = container.dataset.resultTable;
  const [rows, [key]] = [TABLES[id], ROW_TYPES[id]];
  const nameParts = [PAYLOAD.source_name, PAYLOAD.disease, id];
  const openRow = (row) => openPanel(id, { name: row[key] });
  setChildren(container, renderTable({ id, nameParts, rows, openRow, ...OPTION_GETTERS[id](rows) }));
}

initializeView({
  renderContent: () => document.querySelectorAll("[data-result-table]").forEach(renderResultTable),
});
