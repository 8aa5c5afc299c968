// The filters of a table. Each has a `title`, an `input` whose value is empty while the filter is
// off, `setValue(value)`, and `getPredicate()` for while it is on.

const COLLATOR = new Intl.Collator("en", { numeric: true });

/** Create a drop-down filter from [label, predicate] `options`, preceded by "Any". */
function createSelectFilter(title, options) {
  const predicates = new Map(options);
  const createOption = (value) => createElement("option", { value }, value || "Any");
  const input = createElement("select", null, ["", ...predicates.keys()].map(createOption));
  return {
    title,
    input,
    isEmpty: !options.length,
    setValue(value) {
      // A URL may hold a value that no row has. Ignoring it would show an unfiltered list.
      if (value && !predicates.has(value)) input.append(createOption(value));
      input.value = value;
    },
    getPredicate: () => predicates.get(input.value) ?? (() => false),
  };
}

/** Create a drop-down filter of the values in `rows`. `getValues` returns a value or an array. */
function createValueFilter(title, rows, getValues, compare = COLLATOR.compare) {
  const options = getUniqueValues(rows.flatMap(getValues))
    .sort(compare)
    .map((value) => [value, (row) => [getValues(row)].flat().includes(value)]);
  return createSelectFilter(title, options);
}

/** Create a text box that keeps the rows for which one of `getTexts(row)` matches. */
function createTextFilter(title, getTexts) {
  const attributes = { type: "search", autocomplete: "off", spellcheck: "false" };
  const input = createElement("input", attributes);
  const keysByRow = new WeakMap();

  function getKeys(row) {
    if (!keysByRow.has(row)) keysByRow.set(row, getUniqueValues(getTexts(row)).map(makeNameKey));
    return keysByRow.get(row);
  }

  return {
    title,
    input,
    setValue: (value) => (input.value = value),
    getPredicate() {
      const getDistance = createNameMatcher(makeSearchKey(input.value));
      return (row) => getKeys(row).some((key) => getDistance(key) != null);
    },
  };
}
