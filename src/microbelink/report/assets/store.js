// The report's tables, joined so that every row references its disease and its microbe.

const OTHER_TYPE = { disease: "microbe", microbe: "disease" };
const EVIDENCE_UNIT = PAYLOAD.has_studies ? "studies" : "records";
const [DISEASE_COUNT, MICROBE_COUNT] = PAYLOAD.shape;
/** The other entities have records only at sites that the report excludes. */
const LISTED_ENTITIES = {
  disease: ENTITIES.disease.slice(0, DISEASE_COUNT),
  microbe: ENTITIES.microbe.slice(0, MICROBE_COUNT),
};

/** Return the pair's flat index in the diseases × microbes matrix. */
const getPairKey = ({ disease, microbe }) => disease.index * MICROBE_COUNT + microbe.index;

/** Known pairs, with their studies counted over all body sites and without subtypes. */
const LINKS = unpackPairs(PAYLOAD.links);
const LINKS_BY_PAIR = new Map(LINKS.map((link) => [getPairKey(link), link]));
const getLink = (pair) => LINKS_BY_PAIR.get(getPairKey(pair));

/** Return the pair's records at the report's sites or, if it has none, at the excluded sites. */
function getPairRecords({ disease, microbe }) {
  const records = getMicrobeRecords(microbe).filter((record) => record.disease === disease);
  const included = records.filter((record) => PAYLOAD.sites.includes(record.body_site));
  return included.length ? included : records;
}

/** Return the records behind a row of `evidence`, including those of the disease's subtypes. */
function getFindingRecords({ disease, microbe, body_site, subtypes }) {
  const isPooled = (other) => other === disease || `; ${subtypes}; `.includes(`; ${other.name}; `);
  return getMicrobeRecords(microbe).filter(
    (record) => record.body_site === body_site && isPooled(record.disease),
  );
}

for (const entity of Object.values(LISTED_ENTITIES).flat()) {
  Object.assign(entity, { evidence: [], degree: 0 });
}
for (const type of Object.keys(ENTITIES)) {
  for (const link of LINKS) link[type].degree += 1;
}
for (const row of unpackPairs(PAYLOAD.evidence)) {
  row.disease.evidence.push(row);
  row.microbe.evidence.push(row);
}
for (const entity of Object.values(LISTED_ENTITIES).flat()) {
  const rowsBySite = Map.groupBy(entity.evidence, (row) => row.body_site);
  entity.sites = [...rowsBySite.keys()]
    .filter(Boolean)
    .sort((a, b) => rowsBySite.get(b).length - rowsBySite.get(a).length);
}

/** Decode the pairs of `table` whose column `key` equals `value`. Large tables stay packed. */
function selectPairs(table, key, value) {
  const { values } = table.columns[key];
  return unpackPairs(table, [...values.keys()].filter((index) => values[index] === value));
}

/** Return the `rows` of `entity` in the list named `listName`, and the `cuts` among them. */
function getCandidates(listName, entity) {
  const key = entity.type === "disease" ? "row" : "column";
  const [rows, cuts] = [[], []];
  for (const { is_cut, ...row } of selectPairs(PAYLOAD.lists[listName], key, entity.index)) {
    if (is_cut) cuts.push({ ...row, position: rows.length });
    else rows.push(row);
  }
  return { rows, cuts };
}

function getMajorityDirection({ raised, lowered }) {
  return raised === lowered ? "undirected" : raised > lowered ? "raised" : "lowered";
}

function getIdentifiers({ disease, microbe }) {
  const { taxid, current_name, taxon_rank } = microbe;
  return { taxid, current_name, taxon_rank, disease_id: disease.id };
}

/** Return a row's own columns with the names and identifiers, as the commands write them. */
function toPairCsvRecord(pair) {
  const record = { disease: null, microbe: null, ...pair, ...getIdentifiers(pair) };
  delete record.row;
  delete record.column;
  return { ...record, disease: pair.disease.name, microbe: pair.microbe.name };
}
