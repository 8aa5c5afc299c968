// The state of the page, which is stored in the URL fragment. `section` is the scroll target,
// `panel` and `panel.*` are the open panel, and all other parameters select the content.

const readView = () => new URLSearchParams(location.hash.slice(1));
const getParameter = (name) => readView().get(name) ?? "";
const isPanelParameter = (name) => name.split(".")[0] === "panel";
/** The number of consecutive history entries, up to the current one, that have an open panel. */
const getPanelDepth = () => history.state?.panelDepth ?? 0;
const getContentKey = () =>
  String([...readView()].filter(([name]) => name !== "section" && !isPanelParameter(name)));
let renderedContentKey = null;

/**
 * Set the parameters in `changes`, omitting empty values, after deleting the panel's and those for
 * which `isObsolete(name)` is true. The caller updates the content.
 */
function updateView(changes, { replace = false, isObsolete = () => false } = {}) {
  const kept = [...readView()].filter(([name]) => !isPanelParameter(name) && !isObsolete(name));
  const entries = Object.entries({ ...Object.fromEntries(kept), ...changes });
  const fragment = `#${new URLSearchParams(entries.filter(([, value]) => value))}`;
  const state = { panelDepth: changes.panel ? getPanelDepth() + 1 : 0 };
  const isUnchanged = fragment === (location.hash || "#");
  if (replace) history.replaceState(state, "", fragment);
  else if (!isUnchanged) history.pushState(state, "", fragment);
  renderedContentKey = getContentKey();
}

function scrollToSection(id) {
  getElement(id)?.closest("section")?.scrollIntoView();
}

/** Insert a history entry without the panel, so that Back closes the panel of a sent link. */
function adoptExternalUrl() {
  const entries = [...readView()];
  // A plain fragment, such as "#backtest", names a section.
  const [firstName, firstValue] = entries[0] ?? [];
  if (firstValue === "" && getElement(firstName)) {
    updateView({ section: firstName }, { replace: true });
  } else if (getParameter("panel")) {
    updateView({}, { replace: true });
    updateView(Object.fromEntries(entries.filter(([name]) => isPanelParameter(name))));
  }
}

/** Render the view in the URL, now and whenever the browser changes it. */
function initializeView({ renderContent, getDefaultSection = () => "" }) {
  const disclosures = document.querySelectorAll("details[id]");

  function restoreView(shouldScroll) {
    const isStale = renderedContentKey !== getContentKey();
    if (!history.state) adoptExternalUrl();
    if (isStale) renderContent();
    renderedContentKey = getContentKey();
    for (const details of disclosures) details.open = getParameter(details.id) === "open";
    if (shouldScroll) scrollToSection(getParameter("section") || getDefaultSection());
    updatePanel();
  }

  for (const details of disclosures) {
    details.querySelector("summary").addEventListener("click", () => {
      const section = details.closest("section").id;
      updateView({ [details.id]: details.open ? "" : "open", section }, { replace: true });
    });
  }
  for (const link of document.querySelectorAll("a[href^='#']")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      updateView({ section: link.hash.slice(1) });
      scrollToSection(link.hash.slice(1));
    });
  }
  // The browser restores the scroll position of an entry that was visited before.
  window.addEventListener("popstate", () => restoreView(!history.state));
  restoreView(true);
  if (!history.state) history.replaceState({ panelDepth: 0 }, "");
  document.body.removeAttribute("aria-busy");
}
