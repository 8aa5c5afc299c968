// A table that can be sorted, filtered, printed and downloaded. Its state is stored in the URL.

const PAGE_SIZE = 15;

// A printed table has all of its rows.
let isPrinting = false;
for (const type of ["beforeprint", "afterprint"]) {
  window.addEventListener(type, () => {
    isPrinting = type === "beforeprint";
    for (const table of document.querySelectorAll(".list")) table.dispatchEvent(new Event("update"));
  });
}

function compareValues(first, second, descending) {
  // Missing values sort last in both orders.
  if (first == null || second == null) return (first == null) - (second == null);
  const order = typeof first === "string" ? COLLATOR.compare(first, second) : first - second;
  return descending ? -order : order;
}

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {Function} getValue Returns a row's sort key.
 * @property {Function} [renderCell] Returns a row's cell content; the default is `getValue`.
 * @property {string} [className] CSS classes, separated by dots.
 * @property {boolean} [descending] Whether the first click sorts in descending order.
 * @property {boolean} [isPrimary] Whether the cell is the button that opens the row.
 * @property {boolean} [collapses] Whether narrow screens show the cell under the primary one.
 */

/** Column properties of a number that sorts largest first. */
const NUMERIC = { className: "number", descending: true };
/** Column properties of a cell that moves under the primary one on narrow screens. */
const COLLAPSIBLE = { className: "optional", collapses: true };

function renderRow(row, columns, openRow) {
  const renderContent = (column) => (column.renderCell ?? column.getValue)(row);
  const renderPrimaryContent = (column) => {
    const collapsed = columns
      .filter(({ collapses }) => collapses)
      .map(renderContent)
      .filter(Boolean)
      .map((content) => createElement("span", null, content));
    // The button is for keyboard access; its click event bubbles to the row.
    return [
      createElement("button.link", { type: "button" }, renderContent(column)),
      createElement("small.collapsed-columns", null, collapsed),
    ];
  };
  const cells = columns.map((column) => {
    const content = column.isPrimary ? renderPrimaryContent(column) : renderContent(column);
    return createElement(`td.${column.className ?? ""}`, null, content);
  });
  if (!openRow) return createElement("tr", null, cells);
  const onclick = (event) => event.target.closest("a") || openRow(row);
  return createElement("tr.clickable", { onclick }, cells);
}

/**
 * Render `rows` with their controls. Falsy entries of `columns` and `filters` are ignored.
 *
 * @param {string} options.id The prefix of the table's parameters in the URL.
 * @param {string[]} options.nameParts The start of a download's name.
 * @param {Function} [options.openRow] Handles a click on a row.
 * @param {Function} [options.toCsvRecord] Returns a row of the download.
 * @param {Function} [options.getStudies] Returns the identifiers of the studies that a row cites.
 * @param {object[]} [options.cuts] The first omitted row of each stratum of a ranked list, in order,
 *   with its `position` in `rows`. The table ends at the first one that `stratumFilters` keep.
 * @param {string[]} [options.stratumFilters] The titles of the filters that define the strata.
 */
function renderTable(options) {
  const { id, nameParts, rows, openRow, getStudies, cuts = [], stratumFilters = [] } = options;
  const { toCsvRecord = (row) => row, emptyText = "There is none." } = options;
  if (!rows.length) return createHint(emptyText);
  const columns = options.columns.filter(Boolean);
  const getKey = (name) => `${id}.${makeSlug(name)}`;
  const filters = options.filters.filter(
    (filter) => filter && (!filter.isEmpty || getParameter(getKey(filter.title))),
  );
  const findColumn = (slug) => columns.find(({ title }) => makeSlug(title) === slug);
  let sortColumn = findColumn(getParameter(getKey("sort")));
  let descending = getParameter(getKey("order")) === "descending";
  let rowLimit = Math.max(Number(getParameter(getKey("rows"))) || 0, PAGE_SIZE);
  let filteredRows = rows;
  let cut = null;
  for (const filter of filters) filter.setValue(getParameter(getKey(filter.title)));

  const getActiveFilters = () => filters.filter(({ input }) => input.value.trim());
  const describeFilters = () =>
    getActiveFilters().map(({ title, input }) => `${title}: ${input.value}`);
  const getFileName = () => [...nameParts, ...describeFilters(), cut && `cut at rank ${cut.rank}`];

  const headers = columns.map((column) => {
    const button = createButton("", column.title, () => sortRows(column));
    const className = column.isPrimary ? "name" : (column.className ?? "");
    return createElement(`th.${className}`, { scope: "col" }, button);
  });
  const body = createElement("tbody");
  const status = createElement("span.hint", { role: "status" });
  const filterSummary = createElement("p.hint.print-only");
  const moreButton = createButton("button", "Show more", showMoreRows);
  const downloadButtons = [
    createButton("button", "Download CSV", () =>
      downloadCsv(getFileName(), filteredRows.map(toCsvRecord)),
    ),
    getStudies &&
      STUDIES.size > 0 &&
      createButton("button", "BibTeX", () =>
        downloadBibtex(getFileName(), filteredRows.flatMap(getStudies)),
      ),
  ].filter(Boolean);

  function saveState(replace) {
    const changes = {
      ...Object.fromEntries(filters.map(({ title, input }) => [getKey(title), input.value])),
      [getKey("sort")]: sortColumn && makeSlug(sortColumn.title),
      [getKey("order")]: descending && "descending",
      [getKey("rows")]: rowLimit > PAGE_SIZE && rowLimit,
      section: container.closest("section").id,
    };
    updateView(changes, { replace });
    updateBody();
  }

  function sortRows(column) {
    descending = column === sortColumn ? !descending : Boolean(column.descending);
    sortColumn = column;
    saveState(false);
  }

  function showMoreRows() {
    const firstNewIndex = rowLimit;
    rowLimit += Math.max(rowLimit, 35);
    saveState(true);
    body.rows[firstNewIndex].querySelector("button, a")?.focus();
  }

  function handleInput({ target }) {
    // A shorter page could scroll, and move the box that is being typed in.
    const { top, height } = container.getBoundingClientRect();
    container.style.minHeight = `${Math.min(height, window.innerHeight - top)}px`;
    // Only the first character of a text adds a history entry.
    const { title } = filters.find(({ input }) => input === target);
    saveState(target.type === "search" && Boolean(getParameter(getKey(title))));
  }

  function describeRows(visibleCount) {
    const counts = `${formatInteger(visibleCount)} of ${formatInteger(filteredRows.length)}`;
    if (!cut) return filteredRows.length ? `Showing ${counts}` : "Nothing fits these filters.";
    const start = filteredRows.length ? `Showing ${counts}.` : "No candidate on this page fits.";
    return `${start} The list is cut at rank ${formatInteger(cut.rank)}, so more may follow.`;
  }

  function updateBody() {
    const applyFilters = (candidates, activeFilters) =>
      activeFilters.reduce((kept, filter) => kept.filter(filter.getPredicate()), candidates);
    const isStratumFilter = ({ title }) => stratumFilters.includes(title);
    [cut] = applyFilters(cuts, getActiveFilters().filter(isStratumFilter));
    filteredRows = applyFilters(rows.slice(0, cut?.position), getActiveFilters());
    for (const header of headers) header.removeAttribute("aria-sort");
    if (sortColumn) {
      const { getValue } = sortColumn;
      filteredRows.sort((a, b) => compareValues(getValue(a), getValue(b), descending));
      const order = descending ? "descending" : "ascending";
      headers[columns.indexOf(sortColumn)].setAttribute("aria-sort", order);
    }
    const visibleRows = isPrinting ? filteredRows : filteredRows.slice(0, rowLimit);
    setChildren(body, visibleRows.map((row) => renderRow(row, columns, openRow)));
    status.textContent = describeRows(visibleRows.length);
    filterSummary.textContent = describeFilters().join(" · ");
    moreButton.hidden = filteredRows.length <= rowLimit;
    for (const button of downloadButtons) button.disabled = !filteredRows.length;
  }

  const fields = filters.map(({ title, input }) =>
    createElement("label", null, createElement("span", null, title), input),
  );
  const downloads = createElement("span.downloads", null, downloadButtons);
  const head = createElement("thead", null, createElement("tr", null, headers));
  const table = createElement("table.data-table", { "aria-label": nameParts.join(" ") }, head, body);
  const container = createElement(
    "div.list",
    { onupdate: updateBody },
    createElement("div.controls", { oninput: handleInput }, fields, downloads),
    filterSummary,
    createElement("div.scroll", null, table),
    createElement("div.table-footer", null, status, moreButton),
  );
  updateBody();
  return container;
}
