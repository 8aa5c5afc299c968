// Citations, and lists of the studies behind a count.

function createDoiLink(doi) {
  const path = doi.split("/").map(encodeURIComponent).join("/");
  return createExternalLink(`doi:${doi}`, `https://doi.org/${path}`);
}

/** Link a PMID or a DOI. A number of under 6 digits is a user's label, not a PMID. */
function createStudyLink({ study, doi }) {
  if (/^[1-9]\d{5,8}$/.test(study)) {
    return createExternalLink(`PMID\u00a0${study}`, `https://pubmed.ncbi.nlm.nih.gov/${study}/`);
  }
  const validDoi = [study, doi].find((text) => /^10\.\d{4,9}\//.test(text));
  return validDoi ? createDoiLink(validDoi) : null;
}

/** Return "Jiang H et al. (2015)", with the study's identifier if its authors are missing. */
function formatCitation({ study, authors, year }) {
  const [first, ...others] = authors?.split(authors.includes(";") ? ";" : ",") ?? [];
  const name = first ? `${first}${others.length ? " et al." : ""}` : `Study ${study}`;
  return year ? `${name} (${year})` : name;
}

function formatSampleSize({ cases, controls }) {
  const counts = [cases && formatCount(cases, "case"), controls && formatCount(controls, "control")];
  return counts.filter(Boolean).join(", ");
}

/** Render a study's citation, followed by a line for each of `details`. */
function renderStudy(id, details = []) {
  const study = STUDIES.get(id);
  const lines = details.map((line) => createElement("p.muted", null, line));
  if (!study) return ["No study named", lines];
  const { title, journal, country, assay } = study;
  const facts = [journal, formatSampleSize(study), country, assay, createStudyLink(study)];
  return [
    createElement("b", null, formatCitation(study)),
    title && createElement("p", null, title),
    createElement("p.muted", null, joinChildren(facts)),
    lines,
  ];
}

function renderRecord({ disease, microbe, direction, body_site, kind, source }) {
  const pair = [renderName(microbe), ` in ${disease.name}`];
  const design = kind !== "case-control" && kind;
  const change = direction === "both" ? "raised and lowered" : renderDirection(direction);
  return joinChildren([change, pair, body_site, design, source]);
}

/** Return the records of each study, newest first. Those that name no study form one group. */
function groupByStudy(records) {
  const groups = [...Map.groupBy(records, (record) => record.study).values()];
  return groups.sort(([a], [b]) => b.year - a.year);
}

const renderStudyRecords = (records) => renderStudy(records[0].study, records.map(renderRecord));

/** A study that reports both directions has none, as in the counts that Python makes. */
function getStudyDirection(records) {
  const directions = getUniqueValues(records.map((record) => record.direction));
  return directions.length === 1 && directions[0] !== "both" ? directions[0] : "no direction";
}

/** Render a section for the studies that report each direction, and one for the others. */
function renderStudySections(records) {
  const groups = Map.groupBy(groupByStudy(records), getStudyDirection);
  return [...Object.keys(ARROWS), "no direction"].map((direction) => {
    const studies = groups.get(direction) ?? [];
    const title = `${capitalizeText(direction)}: ${formatStudyCount(studies.length)}`;
    return renderListSection(title, studies.map(renderStudyRecords));
  });
}
