// The heatmap. plotting/layout.py selects, orders and shades the cells.

const KEY_OFFSETS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

function renderHeatmapCell(pair, shade, isCandidate) {
  const link = getLink(pair);
  let [className, symbol, description] = isCandidate
    ? ["candidate", "○", "a top candidate"]
    : ["", "", "not known"];
  if (link) {
    const { studies, raised, lowered } = link;
    const direction = getMajorityDirection(link);
    className = shade ? `${direction}-${Math.abs(shade)}` : direction;
    symbol = ARROWS[direction] ?? "■";
    description = `${formatStudyCount(studies)}, ${raised} raised, ${lowered} lowered`;
  }
  const title = `${pair.microbe.name} in ${pair.disease.name}: ${description}`;
  const attributes = { title, "aria-label": title, tabindex: -1, onclick: () => openPair(pair) };
  return createElement(`td.cell.${className}`, attributes, symbol);
}

/** Render `branches`, each of which is four [leaf coordinate, height] vertices. */
function renderDendrogram(entityType, branches, leafCount) {
  const isRotated = entityType === "microbe";
  const formatVertex = ([leaf, height]) => (isRotated ? `${height} ${leaf}` : `${leaf} ${height}`);
  const d = branches.map((vertices) => `M${vertices.map(formatVertex).join("L")}`).join("");
  const viewBox = isRotated ? `0 -0.5 1 ${leafCount}` : `-0.5 0 ${leafCount} 1`;
  const attributes = { viewBox, preserveAspectRatio: "none", "aria-hidden": true };
  return createElement(`svg.dendrogram.${entityType}`, attributes, createElement("path", { d }));
}

/** Use a roving tabindex: `table` is one tab stop, and the arrow keys move within it. */
function enableArrowNavigation(table) {
  const getFocusTarget = (cell) =>
    cell?.querySelector("button") ?? (cell?.matches(".cell") ? cell : null);
  let tabStop = table.querySelector(".cell");
  for (const button of table.querySelectorAll("button")) button.tabIndex = -1;
  tabStop.tabIndex = 0;
  table.addEventListener("keydown", (event) => {
    if (KEY_OFFSETS[event.key]) {
      const [rowOffset, columnOffset] = KEY_OFFSETS[event.key];
      const cell = event.target.closest("td, th");
      const nextRow = table.rows[cell.parentElement.rowIndex + rowOffset];
      tabStop.tabIndex = -1;
      tabStop = getFocusTarget(nextRow?.cells[cell.cellIndex + columnOffset]) ?? event.target;
      tabStop.tabIndex = 0;
      tabStop.focus();
    } else if (["Enter", " "].includes(event.key)) event.target.click();
    else return;
    event.preventDefault();
  });
}

function renderHeatmap() {
  const layout = PAYLOAD.heatmap;
  const diseases = layout.diseases.map((index) => ENTITIES.disease[index]);
  const microbes = layout.microbes.map((index) => ENTITIES.microbe[index]);
  const renderHeader = (scope, entity) => {
    const button = createButton("link", renderName(entity), () => navigateToEntity(entity));
    return createElement("th", { scope, title: entity.name }, button);
  };
  const rows = microbes.map((microbe, y) => {
    const cells = diseases.map((disease, x) =>
      renderHeatmapCell({ disease, microbe }, layout.shades[y][x], layout.candidate_mask[y][x]),
    );
    return createElement("tr", null, renderHeader("row", microbe), cells);
  });
  const headers = diseases.map((disease) => renderHeader("col", disease));
  const table = createElement(
    "table",
    { role: "grid", "aria-labelledby": "heatmap-title" },
    createElement("thead", null, createElement("tr", null, createElement("td"), headers)),
    createElement("tbody", null, rows),
  );
  enableArrowNavigation(table);
  return createElement(
    "div.heatmap",
    { style: `--rows: ${microbes.length}; --columns: ${diseases.length}` },
    table,
    renderDendrogram("microbe", layout.microbe_dendrogram, microbes.length),
    renderDendrogram("disease", layout.disease_dendrogram, diseases.length),
  );
}
