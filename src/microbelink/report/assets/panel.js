// The side panel, and the sections of it that both pages use.

const FLAG_DESCRIPTIONS = {
  "new disease":
    "The disease has no known link, so the score rests on its relatives and on what is common.",
  "new microbe": "The microbe has no known link, so the score rests on its relatives.",
  "known under another name": "The data has this pair under another spelling of one of the names.",
  "known for a broader disease": "It is known for a disease that includes this one.",
  "known for a subtype": "It is known for a subtype of this disease.",
  "known at another site": "It is known at a body site that was left out of this page.",
  "parent taxon known": "The taxon just above this microbe is known for this disease.",
  "child taxon known": "A taxon within this one is known for this disease.",
  "split genus known": "A genus that this one was split from, or into, is known for this disease.",
  "related pair known":
    "It is known in two such ways at once: a related taxon, a related disease or another site.",
  "usual contaminant":
    "This genus often comes from reagents. Check the studies’ negative controls.",
};

const panel = getElement("panel");

/** Open the panel of type `type`. `parameters` are the strings that identify its subject. */
function openPanel(type, parameters) {
  const entries = Object.entries(parameters).map(([name, value]) => [`panel.${name}`, value]);
  updateView({ panel: type, ...Object.fromEntries(entries) });
  updatePanel();
}

const closePanel = () => panel.close();
// A click on the backdrop has the dialog itself as its target.
panel.addEventListener("click", (event) => event.target === panel && closePanel());
// Return to the history entry before the panel, so that Back does not open it again.
panel.addEventListener("close", () => {
  if (!panel.open && getPanelDepth()) history.go(-getPanelDepth());
});

/**
 * Show the panel that the URL names. The page defines `PANELS`: for each type, a function from the
 * parameters to {overline, title, body, studies}, or to a falsy value if the subject is unknown.
 */
function updatePanel() {
  const type = getParameter("panel");
  if (!type) return closePanel();
  const entries = [...readView()].filter(([name]) => isPanelParameter(name));
  const parameters = Object.fromEntries(entries.map(([name, value]) => [name.slice(6), value]));
  const content = (Object.hasOwn(PANELS, type) && PANELS[type](parameters)) || {
    title: "Not on this page",
    body: createHint(`Nothing here matches ${entries.map(([, value]) => value).join(", ")}.`),
  };
  const { overline, title, body, studies = [] } = content;
  const closeButton = createButton("button.close", "Close", closePanel);
  const heading = createElement("h2", { id: "panel-title" }, title);
  const bibtexButton =
    studies.length > 0 &&
    createButton("button.references", "Download these references as BibTeX", () =>
      downloadBibtex(Object.values(parameters), studies),
    );
  const header = [closeButton, createElement("p.overline", null, overline), heading];
  setChildren(panel, createElement("div", null, header, body, bibtexButton));
  // The browser traps the focus inside a modal dialog, and restores the focus on close.
  if (!panel.open) panel.showModal();
  panel.scrollTop = 0;
  closeButton.focus();
}

const renderFlag = (flag) => createChip(flag, "notice");
const renderSection = (title, ...body) => [createElement("h3", null, title), body];

function renderList(items) {
  const elements = items.map((item) => createElement("li", null, item));
  return createElement("ul.item-list", null, elements);
}

/** Render a section that lists `items`, or nothing if there are none. */
const renderListSection = (title, items) =>
  items.length > 0 && renderSection(title, renderList(items));

/** Render [value, caption] `pairs` as tiles. Falsy entries are ignored. */
function renderStatistics(pairs) {
  const tiles = pairs.filter(Boolean).map(([value, caption]) => {
    const children = [createElement("dt", null, caption), createElement("dd", null, value)];
    return createElement("div", null, children);
  });
  return createElement("dl.statistics", null, tiles);
}

/** Explain the flags of `row`. `renderEvidence(flag)` returns the evidence for one. */
function renderFlagSection(row, renderEvidence = () => null) {
  const items = splitCell(row.flags).map((flag) => [
    renderFlag(flag),
    createElement("p", null, FLAG_DESCRIPTIONS[flag]),
    renderEvidence(flag),
  ]);
  return renderListSection("Check first", items);
}
