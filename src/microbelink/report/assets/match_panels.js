// The tables of `match`, and the panel that a row of each opens.

const TABLES = Object.fromEntries(
  Object.entries(PAYLOAD.tables).map(([name, table]) => [name, unpackTable(table)]),
);
const HITS_BY_MICROBE = new Map(TABLES.hits.map((hit) => [hit.microbe, hit]));
const RECORDS_BY_HIT = Map.groupBy(TABLES.records ?? [], (record) => record.hit);
const [DISEASES_BY_NAME, MICROBES_BY_NAME] = Object.values(ENTITIES).map(
  (entities) => new Map(entities.map((entity) => [entity.name, entity])),
);

/** Return the records of the disease under study for the microbe named `name`. */
const getRecordsByName = (name) => getMicrobeRecords(MICROBES_BY_NAME.get(name));

/** Return the earlier reports of `hit`, which may be under several names. */
function getHitRecords(hit) {
  const names = getUniqueValues((RECORDS_BY_HIT.get(hit.microbe) ?? []).map((row) => row.microbe));
  return names.flatMap(getRecordsByName);
}

function getDiseaseStudies(name) {
  const { index } = DISEASES_BY_NAME.get(name);
  return getStudyIds(SIGNATURES.filter((signature) => signature.row === index));
}

/** Render a taxon's name, as a button if it is a hit. */
function renderTaxonItem(name) {
  const hit = HITS_BY_MICROBE.get(name);
  if (!hit) return renderTaxon(name);
  const direction = renderDirection(hit.direction);
  const button = createButton("link", renderTaxon(name), () => openPanel("hits", { name }));
  return [button, direction && [" · ", direction, " in this study"]];
}

const renderTaxonSection = (title, names) =>
  renderListSection(title, splitCell(names).map(renderTaxonItem));

function describeMicrobe(overline, row, body, records = []) {
  const { microbe, taxon_rank, current_name, given_as, taxid, remark, suggestions } = row;
  const description = joinChildren([
    taxon_rank,
    current_name && current_name !== microbe && ["now ", renderTaxon(current_name)],
    given_as && given_as !== microbe && `given as ${given_as}`,
    remark,
  ]);
  const externalLinks = [
    PAYLOAD.disease && createPubMedLink([microbe, current_name], PAYLOAD.disease),
    taxid && createTaxonLink(taxid),
  ];
  return {
    overline,
    title: renderTaxon(microbe),
    body: [
      createHint(description),
      renderTaxonSection("Did you mean", suggestions),
      body,
      renderFlagSection(row),
      renderListSection("Go further", externalLinks.filter(Boolean)),
    ],
    studies: getStudyIds(records),
  };
}

function describeHit(hit) {
  const records = getHitRecords(hit);
  const direction = renderDirection(hit.direction);
  const hasVotes = direction && records.length > 0;
  const relatives = splitCell(hit.known_relatives).flatMap(getRecordsByName);
  const body = [
    renderStatistics([
      direction && [direction, "in this study"],
      hit.effect != null && [formatScore(hit.effect), "your effect"],
      hit.q_value != null && [formatPValue(hit.q_value), "your q-value"],
      hasVotes && [formatInteger(hit.same_direction), "earlier studies the same way"],
      hasVotes && [formatInteger(hit.opposite_direction), "the other way"],
      hit.model_rank && [`#${formatInteger(hit.model_rank)}`, "among the model’s candidates"],
      hit.resolution !== "unresolved" && [formatInteger(hit.diseases), "diseases known for it"],
    ]),
    renderStudySections(records),
    renderListSection(
      `Relatives known in ${PAYLOAD.disease}`,
      groupByStudy(relatives).map(renderStudyRecords),
    ),
  ];
  return describeMicrobe(hit.status ?? "Hit", hit, body, [...records, ...relatives]);
}

function describeDisease(row) {
  const studies = getDiseaseStudies(row.disease);
  studies.sort((a, b) => STUDIES.get(b).year - STUDIES.get(a).year);
  const body = [
    renderStatistics([
      [`#${formatInteger(row.rank)}`, "rank"],
      [formatPValue(row.p_value), "p"],
      [formatPValue(row.q_value), "q"],
      [formatInteger(row.studies), "studies"],
    ]),
    renderTaxonSection(
      `Hits among its ${formatCount(row.known_microbes, "known microbe")}`,
      row.shared,
    ),
    renderListSection("Its studies", studies.map((id) => renderStudy(id))),
  ];
  return { overline: "A resemblance, not a diagnosis", title: row.disease, body, studies };
}

function describeStudy(row) {
  const body = [
    renderList([renderStudy(row.study, [joinChildren([row.disease, row.body_site])])]),
    renderStatistics([
      [formatInteger(row.overlap), "shared hits"],
      [formatInteger(row.same_direction), "the same way"],
      [formatInteger(row.opposite_direction), "the other way"],
    ]),
    renderTaxonSection("Shared hits", row.shared),
  ];
  return { overline: "An earlier study", title: formatCitation(row), body, studies: [row.study] };
}

const renderTrend = ({ effect }) =>
  effect ? renderDirection(effect > 0 ? "raised" : "lowered") : "neither way";

function describeSet(row) {
  const body = [
    renderStatistics([
      [renderTrend(row), "in this study"],
      [formatInteger(row.size), "taxa tested"],
      [row.effect.toFixed(2), "effect"],
      [formatPValue(row.p_value), "p"],
      [formatPValue(row.q_value), "q"],
    ]),
    renderTaxonSection("The taxa that contribute most", row.leading_taxa),
  ];
  return { overline: "A set of taxa", title: row.set, body };
}

function describeCandidate(row) {
  const statistics = renderStatistics(getCandidateStatistics(row, "rank"));
  return describeMicrobe("Candidate: a hypothesis to test", row, statistics);
}

function describeMissed(row) {
  const records = getRecordsByName(row.microbe);
  return describeMicrobe("Known, but not a hit", row, renderStudySections(records), records);
}

/** For each table: the column that identifies a row, and the function that describes one. */
const ROW_TYPES = {
  hits: ["microbe", describeHit],
  ranking: ["disease", describeDisease],
  enrichment: ["set", describeSet],
  studies: ["study", describeStudy],
  next: ["microbe", describeCandidate],
  missed: ["microbe", describeMissed],
};

const PANELS = Object.fromEntries(
  Object.entries(ROW_TYPES).map(([tableName, [key, describeRow]]) => [
    tableName,
    ({ name }) => {
      const row = TABLES[tableName]?.find((candidate) => candidate[key] === name);
      return row && describeRow(row);
    },
  ]),
);
