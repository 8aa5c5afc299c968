// The selected disease or microbe, and its tabs.

const REPORT_TITLE = document.title;
const INITIAL_DISEASE = ENTITIES.disease[PAYLOAD.initial_disease];
const TABS = [
  { id: "known", title: "Known", renderContent: renderEvidenceTab },
  {
    id: "candidates",
    title: "Candidates",
    renderContent: (entity) => renderCandidateTab(entity, entity.type),
  },
  PAYLOAD.lists.specific && {
    id: "specific",
    title: "Specific candidates",
    renderContent: (entity) => renderCandidateTab(entity, "specific"),
    entityType: "disease",
  },
  PAYLOAD.similar_diseases.length > 0 && {
    id: "similar",
    title: "Similar diseases",
    renderContent: renderSimilarDiseasesTab,
    entityType: "disease",
  },
  { id: "network", title: "Network", renderContent: renderNetwork, entityType: "disease" },
].filter(Boolean);

const getEntityTypeInUrl = () => Object.keys(ENTITIES).find(getParameter);
const isListParameter = (name) => name.startsWith("list.");

function createIdentifierLink({ id, taxid }) {
  if (taxid) return createTaxonLink(taxid);
  if (!/^(MONDO|DOID):\d+$/.test(id)) return id;
  return createExternalLink(id, `https://purl.obolibrary.org/obo/${id.replace(":", "_")}`);
}

function renderTabs(entity) {
  const tabs = TABS.filter((tab) => (tab.entityType ?? entity.type) === entity.type);
  const activeTab = tabs.find((tab) => tab.id === getParameter("tab")) ?? tabs[0];

  function selectTab(tab) {
    const changes = { [entity.type]: entity.name, tab: tab.id, section: "" };
    updateView(changes, { isObsolete: isListParameter });
    renderEntitySection();
    getElement(`tab-${tab.id}`).focus({ preventScroll: true });
  }

  function handleKeydown(event) {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (step) selectTab(tabs.at((tabs.indexOf(activeTab) + step) % tabs.length));
  }

  const buttons = tabs.map((tab) => {
    const attributes = {
      type: "button",
      role: "tab",
      id: `tab-${tab.id}`,
      tabindex: tab === activeTab ? 0 : -1,
      "aria-selected": tab === activeTab,
      "aria-controls": "tab-panel",
      onclick: () => selectTab(tab),
    };
    return createElement("button", attributes, tab.title);
  });
  const attributes = { id: "tab-panel", role: "tabpanel", "aria-labelledby": `tab-${activeTab.id}` };
  return [
    createElement("div.tabs", { role: "tablist", onkeydown: handleKeydown }, buttons),
    createElement("div", attributes, activeTab.renderContent(entity)),
  ];
}

function renderEntity(entity, requestedName) {
  const getStem = (name) => makeSearchKey(name).replace(/s\b/g, "");
  const isRenamed = entity.current_name && getStem(entity.current_name) !== getStem(entity.name);
  const currentName = renderName({ ...entity, name: entity.current_name });
  const description = joinChildren([
    requestedName !== entity.name && `found for “${requestedName}”`,
    entity.taxon_rank,
    isRenamed && [entity.type === "microbe" ? "now " : "taken as ", currentName],
    createIdentifierLink(entity),
    entity.sites.length > 0 && `reported at: ${entity.sites.join(", ")}`,
    entity.note,
  ]);
  return [createHint(description), renderTabs(entity)];
}

function renderSuggestions(entities) {
  const buttons = entities.map((entity) =>
    createButton("link", renderName(entity), () => navigateToEntity(entity)),
  );
  return [createHint("Try another name in the search box."), renderListSection("Nearest", buttons)];
}

function renderEntitySection() {
  const type = getEntityTypeInUrl() ?? "disease";
  const name = getParameter(type) || INITIAL_DISEASE.name;
  const { entity, nearest } = resolveName(type, name);
  const title = entity ? renderName(entity) : `This report has no ${type} named “${name}”`;
  const heading = createElement("h2", { id: "entity-name", tabindex: -1 }, title);
  document.title = `${heading.textContent} · ${REPORT_TITLE}`;
  setChildren(
    getElement("entity"),
    createElement("p.overline", null, type),
    heading,
    entity ? renderEntity(entity, name) : renderSuggestions(nearest),
  );
}

function navigateToEntity(entity) {
  const isObsolete = (name) =>
    isListParameter(name) || ["disease", "microbe", "tab", "section"].includes(name);
  updateView({ [entity.type]: entity.name }, { isObsolete });
  updatePanel();
  renderEntitySection();
  scrollToSection("entity");
  getElement("entity-name").focus({ preventScroll: true });
}
