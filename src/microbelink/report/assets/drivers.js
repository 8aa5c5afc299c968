// The drivers of a candidate's score, each with the reports that `explain` gives for it.

const { explanations: EXPLANATIONS } = PAYLOAD;
const MAX_DRIVER_NAMES = 3;
const MIN_DRIVER_EFFECT = 0.1;

/** Render `summary`, which opens to the studies of `records`. They are rendered on first use. */
function renderStudyDisclosure(summary, records) {
  const details = createElement("details", null, createElement("summary", null, summary));
  const appendStudies = () =>
    details.append(renderList(groupByStudy(records).map(renderStudyRecords)));
  details.addEventListener("toggle", appendStudies, { once: true });
  return details;
}

/** Return a driver's `records` for a candidate, nearest first, and its `summary` of them. */
function findDriverReports(source, { disease, microbe, body_site }) {
  const getIndices = (table, entity) => unpackTable(table, [entity.index])[0].indices;
  const signatures = getIndices(source.signatures, disease);
  const positions = new Map(signatures.map((signature, position) => [signature, position]));
  const taxa = source.taxa ? getIndices(source.taxa, microbe) : [microbe.index];
  const records = taxa.flatMap((index) =>
    getMicrobeRecords(ENTITIES.microbe[index])
      .filter((record) => positions.has(record.signature))
      .sort((a, b) => positions.get(a.signature) - positions.get(b.signature)),
  );
  const studies = source.studies.replace("{site}", body_site ? `${body_site} ` : "");
  if (!signatures.length) return { records, summary: `There are no ${studies}.` };
  const total = getStudyIds(signatures.map((index) => SIGNATURES[index])).length;
  const count = `${formatInteger(getStudyIds(records).length)} of ${formatInteger(total)}`;
  const groups = [...Map.groupBy(records, (row) => (source.taxa ? row.microbe : row.disease))];
  // Where no disease is nearer than another, those with the most reports are named.
  if (!source.taxa && !source.is_graded) groups.sort(([, a], [, b]) => b.length - a.length);
  const entities = groups.map(([entity]) => entity);
  const overflow = entities.length - MAX_DRIVER_NAMES;
  const names = entities.slice(0, MAX_DRIVER_NAMES).map(renderName);
  const summary = [
    `${source.taxa ? "Such taxa are reported" : "Reported"} in ${count} ${studies}`,
    names.length > 0 && ": ",
    joinChildren([...names, overflow > 0 && `and ${formatInteger(overflow)} more`], "; "),
    ".",
  ];
  return { records, summary };
}

/** Return the drivers that change the odds noticeably, largest effect first. */
function getDrivers(candidate, pairIndex) {
  return Object.entries(EXPLANATIONS.effects ?? {})
    .map(([label, hundredths]) => ({ label, effect: hundredths[pairIndex] / 100 }))
    .filter(({ effect }) => Math.abs(effect) >= MIN_DRIVER_EFFECT)
    .sort((a, b) => b.effect - a.effect)
    .map((driver) => {
      const source = EXPLANATIONS.sources?.[driver.label];
      return { ...driver, records: [], ...(source && findDriverReports(source, candidate)) };
    });
}

/** Render each driver's contribution to the log-odds as a bar. */
function renderDrivers(drivers) {
  if (!drivers.length) {
    return createHint("Nothing sets this pair apart from the disease’s typical candidate.");
  }
  const axisMin = Math.min(drivers.at(-1).effect, 0);
  const axisMax = Math.max(drivers[0].effect, 0.5);
  const toPercent = (length) => `${(100 * length) / (axisMax - axisMin)}%`;
  const rows = drivers.map(({ label, effect, records, summary }) => {
    const left = toPercent(Math.min(effect, 0) - axisMin);
    const style = `left: ${left}; width: ${toPercent(Math.abs(effect))}`;
    const bar = createElement(effect < 0 ? "i.negative" : "i", { style });
    const zeroLine = createElement("b", { style: `left: ${toPercent(-axisMin)}` });
    const text = summary ?? `${capitalizeText(EXPLANATIONS.summaries[label])}.`;
    return createElement(
      "div.driver",
      null,
      createElement("b", null, capitalizeText(label)),
      createElement("span.track", null, bar, zeroLine),
      createElement("span.ratio", null, formatRatio(Math.exp(effect))),
      records.length ? renderStudyDisclosure(text, records) : createElement("p", null, text),
    );
  });
  const hint =
    "How many times each kind of evidence multiplies the odds, against the disease’s typical candidate.";
  return [createHint(hint), rows];
}
