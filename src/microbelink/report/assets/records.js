// The entities, records and studies that `pack_records` encodes.

const unpackEntities = (type) =>
  unpackTable(PAYLOAD[`${type}s`]).map((entity, index) => ({ ...entity, type, index }));
const ENTITIES = { disease: unpackEntities("disease"), microbe: unpackEntities("microbe") };

/** Decode a table that has `row` and `column`, adding the `disease` and `microbe` at those. */
function unpackPairs(table, indices) {
  const pairs = unpackTable(table, indices);
  for (const pair of pairs) {
    pair.disease = ENTITIES.disease[pair.row];
    pair.microbe = ENTITIES.microbe[pair.column];
  }
  return pairs;
}

const RECORDS_BY_MICROBE = Map.groupBy(unpackPairs(PAYLOAD.records), (record) => record.microbe);
const getMicrobeRecords = (microbe) => RECORDS_BY_MICROBE.get(microbe) ?? [];
const SIGNATURES = unpackTable(PAYLOAD.signatures);
const STUDIES = new Map(
  unpackTable(PAYLOAD.studies).map((row, index) => [
    row.study,
    { ...row, bibtex: PAYLOAD.bibtex[index] },
  ]),
);

const getStudyIds = (records) => getUniqueValues(records.map((record) => record.study));
const renderName = ({ type, name }) => (type === "microbe" ? renderTaxon(name) : name);
