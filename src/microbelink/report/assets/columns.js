// The table columns and filters that both pages use.

const OPTIONAL_NUMERIC = { ...NUMERIC, className: "number.optional" };
const hasValues = (rows, key) => rows.some((row) => row[key]);

function createColumn(title, key, properties) {
  return { title, getValue: (row) => row[key] ?? null, ...properties };
}

const RANK_COLUMN = createColumn("Rank", "rank", { className: "number.narrow" });
const DIRECTION_COUNTS_COLUMN = {
  title: "In the disease",
  getValue: (row) => row.raised - row.lowered,
  renderCell: renderDirectionCounts,
  descending: true,
  ...COLLAPSIBLE,
};

/** Create a column that shows `format(row[key])` and a bar from `minValue` to the maximum. */
function createMeterColumn(title, rows, key, format, minValue) {
  const range = Math.max(...rows.map((row) => row[key])) - minValue;
  const renderCell = (row) => {
    const style = `width: ${5 + 95 * ((row[key] - minValue) / range || 0)}%`;
    return [format(row[key]), createElement("span.meter", null, createElement("i", { style }))];
  };
  return createColumn(title, key, { renderCell, ...NUMERIC });
}

/** Render the predicted direction with its probability, or null if there is no forecast of it. */
function renderPredictedDirection({ direction, probability_raised: raised }) {
  if (raised == null) return null;
  if (!direction) return createElement("span.muted", null, "either way");
  const probability = formatProbability(direction === "raised" ? raised : 1 - raised);
  return renderDirection(direction, `${direction} (${probability})`);
}

/** Create the columns for those results of `predict` that `rows` have. */
function createCandidateColumns(rows) {
  // Scores have no natural zero, so their bar starts at the table's minimum.
  const minScore = Math.min(...rows.map((row) => row.score));
  return [
    hasValues(rows, "probability")
      ? createMeterColumn("Probability", rows, "probability", formatProbability, 0)
      : createMeterColumn("Score", rows, "score", formatScore, minScore),
    hasValues(rows, "probability_raised") &&
      createColumn("Direction", "probability_raised", {
        renderCell: renderPredictedDirection,
        descending: true,
        ...COLLAPSIBLE,
      }),
    hasValues(rows, "body_site") && createColumn("Body site", "body_site", COLLAPSIBLE),
    hasValues(rows, "lift") &&
      createColumn("Lift", "lift", {
        renderCell: (row) => formatRatio(row.lift),
        ...OPTIONAL_NUMERIC,
      }),
    createFlagColumn(rows),
  ];
}

function createFlagColumn(rows) {
  const renderCell = (row) => row.flags && splitCell(row.flags).map(renderFlag);
  const getValue = (row) => row.flags || null;
  return hasValues(rows, "flags") && { title: "Check first", getValue, renderCell, ...COLLAPSIBLE };
}

const createCandidateFilters = (rows) => [
  createValueFilter("Direction", rows, (row) => row.direction),
  hasValues(rows, "flags") && createSelectFilter("Flags", [["unflagged", (row) => !row.flags]]),
];

/** Return the arguments of `renderStatistics` for a row of `predict`. */
function getCandidateStatistics(row, rankCaption) {
  const study = `the next ${row.body_site ? `${row.body_site} ` : ""}study`;
  const baseline = row.probability == null ? "that popularity gives" : "in a typical disease";
  return [
    [`#${formatInteger(row.rank)}`, rankCaption],
    row.probability == null
      ? [formatScore(row.score), "score"]
      : [formatProbability(row.probability), `that ${study} reports it`],
    row.probability_raised != null && [renderPredictedDirection(row), "if it is reported"],
    row.lift != null && [formatRatio(row.lift), `the odds ${baseline}`],
  ];
}
