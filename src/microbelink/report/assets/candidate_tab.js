// A list of `predict`. candidates.py selects its rows and marks where it is cut.

function renderCandidateTab(entity, listName) {
  const rowType = OTHER_TYPE[entity.type];
  const { rows, cuts } = getCandidates(listName, entity);
  const isSpecificList = listName === "specific";
  const table = renderTable({
    id: "list",
    nameParts: [entity.name, isSpecificList ? "specific candidates" : "candidates"],
    rows,
    cuts,
    stratumFilters: listName === "disease" ? ["Taxonomic rank", "Direction", "Flags"] : [],
    columns: [RANK_COLUMN, ...createEntityColumns(rowType, rows), ...createCandidateColumns(rows)],
    filters: [
      ...createEntityFilters(rowType, rows),
      rowType === "disease" && hasValues(rows, "body_site")
        ? createValueFilter("Body site", rows, (row) => row.body_site)
        : createValueFilter("Reported at", rows, (row) => row[rowType].sites),
      ...createCandidateFilters(rows),
    ],
    openRow: (row) => openPair(row, { list: listName }),
    toCsvRecord: toPairCsvRecord,
    emptyText: isSpecificList
      ? "No candidate is clearly more likely for this disease than for a typical one."
      : "No candidate is left: every pair is already known, implied by a known one, or ruled out.",
  });
  const introduction = "Candidates that are both likely and particular to this disease come first.";
  return [
    isSpecificList && rows.length > 0 && createHint(introduction),
    table,
    rows.length > 0 && getElement("candidates-legend").content.cloneNode(true),
  ];
}
