// Incremental search over names, aliases and identifiers.

const MAX_MATCHES = 10;

const SEARCH_INDEX = Object.values(LISTED_ENTITIES)
  .flat()
  .flatMap((entity) => getNames(entity).map((text) => ({ entity, text, key: makeNameKey(text) })));

/** Return the fraction of `bigrams` missing from `key` plus a length penalty, or null above 0.4. */
function getFuzzyDistance(key, bigrams) {
  const missingFraction = bigrams.filter((bigram) => !key.includes(bigram)).length / bigrams.length;
  return missingFraction <= 0.4 ? missingFraction + key.length / 200 : null;
}

function findBestMatches(entries, getDistance) {
  const matches = [];
  for (const entry of entries) {
    const distance = getDistance(entry.key);
    const isAlias = entry.text !== entry.entity.name;
    if (distance != null) matches.push({ ...entry, distance: distance * (isAlias ? 2.2 : 1) });
  }
  matches.sort((a, b) => a.distance - b.distance || b.entity.degree - a.entity.degree);
  const matchesByEntity = Map.groupBy(matches, (match) => match.entity);
  return [...matchesByEntity.values()].slice(0, MAX_MATCHES).map(([best]) => best);
}

/** Return the best `matches` among `entries`, and whether they are only similar in spelling. */
function searchEntities(inputText, entries = SEARCH_INDEX) {
  const query = makeSearchKey(inputText);
  if (!query) {
    // Punctuation is matched literally; an empty input lists the diseases.
    const literal = inputText.trim();
    const matches = entries.filter(
      ({ entity, text }) =>
        text === entity.name && (literal ? text.includes(literal) : entity.type === "disease"),
    );
    matches.sort((a, b) => b.entity.degree - a.entity.degree);
    return { matches: matches.slice(0, MAX_MATCHES) };
  }
  const matches = findBestMatches(entries, createNameMatcher(query));
  if (matches.length || query.length < 4) return { matches };
  const bigrams = Array.from(query, (_, index) => ` ${query}`.slice(index, index + 2));
  const fuzzyMatches = findBestMatches(entries, (key) => getFuzzyDistance(key, bigrams));
  return { matches: fuzzyMatches, isFuzzy: true };
}

/** Return the `entity` that a name in the URL refers to, if any, or else the `nearest` ones. */
function resolveName(type, name) {
  const exact = LISTED_ENTITIES[type].find((entity) => entity.name === name);
  if (exact) return { entity: exact };
  const entries = SEARCH_INDEX.filter(({ entity }) => entity.type === type);
  const { matches, isFuzzy } = searchEntities(name, entries);
  const entities = matches.map(({ entity }) => entity);
  return isFuzzy || !matches.length ? { nearest: entities } : { entity: entities[0] };
}

function initializeSearch(onSelect) {
  const input = getElement("search");
  const listbox = getElement("search-results");
  let matches = [];
  let activeIndex = -1;

  function renderOption({ entity, text }, index) {
    const description = joinChildren([
      entity.type === "disease" ? "disease" : entity.taxon_rank || "microbe",
      formatCount(entity.degree, "known link"),
      text !== entity.name && `also “${text}”`,
    ]);
    return createElement(
      "li",
      { id: `match-${index}`, role: "option", onclick: () => selectMatch(index) },
      createElement("span", null, renderName(entity)),
      createElement("small", null, description),
    );
  }

  function highlightMatch(index) {
    activeIndex = index;
    for (const optionIndex of matches.keys()) {
      getElement(`match-${optionIndex}`).setAttribute("aria-selected", optionIndex === index);
    }
    if (index < 0) return input.removeAttribute("aria-activedescendant");
    input.setAttribute("aria-activedescendant", `match-${index}`);
    // scrollIntoView would also scroll the page.
    const { offsetTop, offsetHeight } = getElement(`match-${index}`);
    const minScrollTop = offsetTop + offsetHeight - listbox.clientHeight;
    listbox.scrollTop = Math.min(Math.max(listbox.scrollTop, minScrollTop), offsetTop);
  }

  function setExpanded(isExpanded) {
    listbox.hidden = !isExpanded;
    input.setAttribute("aria-expanded", isExpanded);
  }

  function updateResults() {
    const result = searchEntities(input.value);
    matches = result.matches;
    const hasNoMatch = !matches.length || result.isFuzzy;
    const message = hasNoMatch && `This data has no such name.${matches.length ? " Nearest:" : ""}`;
    const messageItem = message && createElement("li.hint", { role: "presentation" }, message);
    setChildren(listbox, messageItem, matches.map(renderOption));
    getElement("search-status").textContent =
      message || formatCount(matches.length, "match", "matches");
    setExpanded(true);
    // A fuzzy match is listed, but Enter alone must not select it.
    highlightMatch(hasNoMatch || !input.value ? -1 : 0);
  }

  function selectMatch(index) {
    input.value = "";
    setExpanded(false);
    onSelect(matches[index].entity);
  }

  input.addEventListener("input", updateResults);
  input.addEventListener("click", updateResults);
  input.addEventListener("blur", () => setExpanded(false));
  listbox.addEventListener("mousedown", (event) => event.preventDefault());
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && listbox.hidden) updateResults();
    else if (step && matches.length) {
      highlightMatch((Math.max(activeIndex, -step) + step + matches.length) % matches.length);
    } else if (event.key === "Enter" && !listbox.hidden && activeIndex >= 0) {
      selectMatch(activeIndex);
    } else if (event.key === "Escape" && !listbox.hidden) setExpanded(false);
    else return;
    event.preventDefault();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.closest("input, select, dialog")) return;
    event.preventDefault();
    input.focus({ preventScroll: true });
  });
}
