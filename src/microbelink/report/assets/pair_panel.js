// One pair in the side panel: the evidence for a link, or the explanation of a candidate.

const NEGATIVE_KEYS = new Set(PAYLOAD.negatives);
const RANK_CAPTIONS = {
  disease: "for this disease",
  specific: "by specificity",
  microbe: "for this microbe",
};

const renderPair = ({ disease, microbe }) => [renderName(microbe), ` in ${disease.name}`];

/** Open a pair. `parameters` may hold the `list` that a candidate's rank refers to. */
function openPair({ disease, microbe }, parameters = {}, type = "pair") {
  openPanel(type, { microbe: microbe.name, disease: disease.name, ...parameters });
}

/** Open a row of `evidence`. */
const openFinding = (row) => openPair(row, { site: row.body_site }, "evidence");

function renderStudyCounts(counts) {
  const directions = counts.raised + counts.lowered ? Object.keys(ARROWS) : [];
  return renderStatistics([
    [formatInteger(counts.studies), EVIDENCE_UNIT],
    ...directions.map((direction) => [formatInteger(counts[direction]), direction]),
  ]);
}

function renderFindingTests(row) {
  const { direction, direction_p, direction_q, specificity, specificity_q } = row;
  const test = `sign test p = ${formatPValue(direction_p)}, q = ${formatPValue(direction_q)}`;
  const items = [
    direction_p != null && `${direction ? `Mostly ${direction}` : "No consensus"} (${test}).`,
    specificity != null &&
      `Its odds of being reported are ${formatRatio(2 ** specificity)} those in the studies of ` +
        `other diseases at this site (q = ${formatPValue(specificity_q)}).`,
    row.other_raised + row.other_lowered > 0 &&
      `It is raised in ${formatCount(row.other_raised, "other disease")} at this site, and ` +
        `lowered in ${formatInteger(row.other_lowered)}.`,
  ];
  return PAYLOAD.has_studies && items.map((text) => text && createElement("p", null, text));
}

function describeFinding(pair, { site = null }) {
  const row = pair.disease.evidence.find(
    ({ microbe, body_site }) => microbe === pair.microbe && body_site === site,
  );
  if (!row) return null;
  const records = getFindingRecords(row);
  const body = [
    row.subtypes && createHint(`Includes the studies of ${row.subtypes}.`),
    renderStudyCounts(row),
    renderFindingTests(row),
    renderStudySections(records),
  ];
  return { overline: joinChildren(["Known association", site]), body, records };
}

function describeLink(link) {
  const records = getPairRecords(link);
  const sites = getUniqueValues(records.map((record) => record.body_site));
  const scope = sites.length > 1 ? `These counts pool the sites ${sites.join(", ")}. ` : "";
  const body = [
    createHint(`${scope}Studies of the disease’s subtypes are not counted here.`),
    renderStudyCounts(link),
    renderStudySections(records),
  ];
  return { overline: "Known association", body, records };
}

/** Render a known pair that bears on a candidate. It opens to its studies. */
function renderSupportingLink(link) {
  const records = getPairRecords(link);
  const summary = joinChildren([
    renderPair(link),
    link.relation,
    getUniqueValues(records.map((record) => record.body_site)).join(", "),
    PAYLOAD.has_studies && formatStudyCount(groupByStudy(records).length),
  ]);
  return renderStudyDisclosure(summary, records);
}

/** Return a section's title and links. A forecast has none: its drivers list their own reports. */
function findRelatedLinks(candidate, pairIndex) {
  if (EXPLANATIONS.sources) return ["", []];
  const related = EXPLANATIONS.related ? selectPairs(EXPLANATIONS.related, "pair", pairIndex) : [];
  if (related.length) return ["Related evidence", related];
  const links = LINKS.filter((link) => link.microbe === candidate.microbe);
  return ["Where the microbe is best known", links.slice(0, 5)];
}

function describeCandidate(candidate, listName) {
  const pairIndex = EXPLANATIONS.keys.indexOf(getPairKey(candidate));
  const drivers = getDrivers(candidate, pairIndex);
  const flagLinks = selectPairs(EXPLANATIONS.flag_links, "pair", pairIndex);
  const [relatedTitle, relatedLinks] = findRelatedLinks(candidate, pairIndex);
  const body = [
    renderStatistics(getCandidateStatistics(candidate, RANK_CAPTIONS[listName])),
    renderFlagSection(candidate, (flag) =>
      flagLinks.filter((link) => link.flag === flag).map(renderSupportingLink),
    ),
    EXPLANATIONS.effects && renderSection("Why it is listed", renderDrivers(drivers)),
    renderListSection(relatedTitle, relatedLinks.map(renderSupportingLink)),
  ];
  const records = [
    ...[...flagLinks, ...relatedLinks].flatMap(getPairRecords),
    ...drivers.flatMap((driver) => driver.records),
  ];
  return { overline: "Candidate: a hypothesis to test", body, records };
}

function describePair(pair, { list }) {
  const link = getLink(pair);
  if (link) return describeLink(link);
  const listName = Object.hasOwn(PAYLOAD.lists, list) ? list : "disease";
  const { rows } = getCandidates(listName, listName === "microbe" ? pair.microbe : pair.disease);
  const candidate = rows.find((row) => getPairKey(row) === getPairKey(pair));
  if (candidate) return describeCandidate(candidate, listName);
  if (NEGATIVE_KEYS.has(getPairKey(pair))) {
    return { overline: "Ruled out", body: createHint("The data marks this pair as not associated.") };
  }
  const hint = "No record is filed under this pair, and it is not among this page’s candidates.";
  return { overline: "Not reported", body: createHint(hint) };
}

/** Return an entry of `PANELS` that resolves the pair's names and calls `describe`. */
const createPairPanel = (describe) => (parameters) => {
  const [disease, microbe] = Object.keys(ENTITIES).map(
    (type) => parameters[type] && resolveName(type, parameters[type]).entity,
  );
  const content = disease && microbe && describe({ disease, microbe }, parameters);
  if (!content) return null;
  const links = [
    createPubMedLink([microbe.name, microbe.current_name], disease.name),
    ...[microbe, disease].map((entity) =>
      createButton("link", ["All about ", renderName(entity)], () => navigateToEntity(entity)),
    ),
  ];
  return {
    overline: content.overline,
    title: renderPair({ disease, microbe }),
    body: [content.body, renderListSection("Go further", links)],
    studies: getStudyIds(content.records ?? []),
  };
};

const PANELS = { pair: createPairPanel(describePair), evidence: createPairPanel(describeFinding) };
