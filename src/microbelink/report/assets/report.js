// The entry point of the report page.

const DATA_TABLE_DISCLOSURES = document.querySelectorAll("details[data-table]");

/** Render every column of a table of `describe`, unless its `details` element is closed. */
function renderDataTable(details) {
  if (!details.open) return;
  const { table: name } = details.dataset;
  const rows = unpackTable(PAYLOAD.tables[name]);
  const columns = Object.entries(PAYLOAD.tables[name].columns).map(([key, { labels }]) =>
    createColumn(capitalizeText(key.replaceAll("_", " ")), key, {
      ...(!labels && NUMERIC),
      ...(key === "microbe" && { className: "taxon" }),
    }),
  );
  const entitiesByName = new Map(SEARCH_INDEX.map(({ entity }) => [entity.name, entity]));
  const getTexts = (row) =>
    Object.values(row).flatMap((cell) =>
      entitiesByName.has(cell) ? getNames(entitiesByName.get(cell)) : String(cell ?? ""),
    );
  const filters = [rows.length > PAGE_SIZE && createTextFilter("Find", getTexts)];
  const table = renderTable({ id: name, nameParts: [name], rows, columns, filters });
  setChildren(details.lastElementChild, table);
}

for (const details of DATA_TABLE_DISCLOSURES) {
  details.addEventListener("toggle", () => renderDataTable(details));
}
initializeSearch(navigateToEntity);
setChildren(getElement("heatmap-container"), renderHeatmap());
initializeView({
  renderContent() {
    renderEntitySection();
    DATA_TABLE_DISCLOSURES.forEach(renderDataTable);
  },
  getDefaultSection: () => getEntityTypeInUrl() && "entity",
});
