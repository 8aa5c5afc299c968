// Downloads. A file's name records the restrictions of the data and the filters of its list.

/** `nameParts` is a list of texts, of which the falsy ones are ignored. */
function downloadText(nameParts, extension, text) {
  const restrictions = Object.entries(PAYLOAD.restrictions).map((entry) => entry.join(" "));
  const slugs = [...nameParts, ...restrictions].filter(Boolean).map(makeSlug);
  const download = `${slugs.map((slug) => slug.slice(0, 40)).join("_")}.${extension}`;
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  createElement("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Quote text, and escape spreadsheet formulas as `escape_formula` does in Python. */
function formatCsvCell(value) {
  if (typeof value !== "string") return String(value ?? "");
  const text = /^\s*[=+\-@]/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

function downloadCsv(nameParts, records) {
  const rows = [Object.keys(records[0]), ...records.map(Object.values)];
  const lines = rows.map((cells) => `${cells.map(formatCsvCell).join(",")}\r\n`);
  // The byte-order mark tells Excel that the file is UTF-8.
  downloadText(nameParts, "csv", `\ufeff${lines.join("")}`);
}

function downloadBibtex(nameParts, studyIds) {
  const entries = getUniqueValues(studyIds).map((id) => STUDIES.get(id).bibtex);
  downloadText(nameParts, "bib", entries.join("\n"));
}
