// Matching of typed text against an entity's names, for every name box.

/** Remove case, accents and punctuation, so that "crohns" matches "Crohn’s". */
function makeSearchKey(text) {
  return text
    .normalize("NFKD")
    .replace(/[\p{M}'’`]/gu, "")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();
}

const makeSlug = (text) => makeSearchKey(text).replaceAll(" ", "-");
/** The key starts with a space, so that every word in it is preceded by one. */
const makeNameKey = (name) => ` ${makeSearchKey(name)}`;

/** Return the name, the synonyms, the spellings in the data and the identifier. */
const getNames = (entity) =>
  getUniqueValues([entity.name, entity.current_name, entity.id, ...entity.aliases]);

/**
 * Return a function from a name key to its distance from the search key `query`: 0 for equality,
 * 1 for a prefix, 2 for word prefixes, 3 for a substring, or else null.
 */
function createNameMatcher(query) {
  const wordPrefixes = query.split(" ").map((word) => ` ${word}`);
  return (key) => {
    if (key === ` ${query}`) return 0;
    if (key.startsWith(` ${query}`)) return 1;
    if (wordPrefixes.every((prefix) => key.includes(prefix))) return 2;
    return key.includes(query) ? 3 : null;
  };
}
