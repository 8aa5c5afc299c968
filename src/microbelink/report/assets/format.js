// Formatting of numbers, names, directions and external links.

const INTEGER_FORMAT = new Intl.NumberFormat("en");
const formatInteger = (number) => INTEGER_FORMAT.format(number);
const formatCount = (count, noun, plural = `${noun}s`) =>
  `${formatInteger(count)} ${count === 1 ? noun : plural}`;
const formatStudyCount = (count) => formatCount(count, "study", "studies");
const formatRatio = (ratio) => `${ratio.toFixed(ratio >= 10 ? 0 : ratio >= 0.95 ? 1 : 2)}×`;
const getUniqueValues = (values) =>
  [...new Set(values)].filter((value) => value != null && value !== "");

function formatScore(score) {
  if (Math.abs(score) >= 100) return formatInteger(Math.round(score));
  return score && Math.abs(score) < 0.001 ? score.toExponential(1) : score.toPrecision(3);
}

function formatProbability(probability) {
  if (probability < 0.001) return "<0.1%";
  return `${(100 * probability).toFixed(probability < 0.095 ? 1 : 0)}%`;
}

function formatPValue(value) {
  if (value == null) return null;
  return value >= 0.001 || !value ? String(Number(value.toPrecision(2))) : value.toExponential(0);
}

/** Split a cell that Python joined with "; ". */
const splitCell = (text) => (text ? text.split("; ") : []);
const capitalizeText = (text) => text[0].toUpperCase() + text.slice(1);
const renderTaxon = (name) => createElement("span.taxon", null, name);

const ARROWS = { raised: "▲", lowered: "▼" };

/** Return null unless `direction` is "raised" or "lowered": "both" is shown as missing. */
function renderDirection(direction, text = direction) {
  if (!Object.hasOwn(ARROWS, direction)) return null;
  return createElement(`span.${direction}`, null, `${ARROWS[direction]} ${text}`);
}

/** Render "▲ 3 raised ▼ 1 lowered" from an object with `raised` and `lowered`. */
function renderDirectionCounts(counts) {
  const labels = Object.keys(ARROWS)
    .filter((direction) => counts[direction])
    .map((direction) => renderDirection(direction, `${counts[direction]} ${direction}`));
  return labels.length
    ? createElement("span.direction-counts", null, labels)
    : createElement("span.muted", null, "no direction");
}

function createTaxonLink(taxid) {
  const url = `https://www.ncbi.nlm.nih.gov/Taxonomy/Browser/wwwtax.cgi?id=${taxid}`;
  return createExternalLink(`NCBI taxon ${taxid}`, url);
}

function createPubMedLink(microbeNames, disease) {
  const phrases = getUniqueValues(microbeNames).map((name) => `"${name.replaceAll('"', "")}"`);
  const term = encodeURIComponent(`(${phrases.join(" OR ")}) AND (${disease})`);
  const url = `https://pubmed.ncbi.nlm.nih.gov/?term=${term}`;
  return createExternalLink("Search PubMed for this pair", url);
}
