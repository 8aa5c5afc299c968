// The data that packing.py encodes.

function decodePayload(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

const PAYLOAD = await decodePayload(getElement("payload").textContent);

/** Decode the rows at `indices`, by default all, of a table that `pack_table` encoded. */
function unpackTable(table, indices = [...Array(table.length).keys()]) {
  const rows = indices.map(() => ({}));
  for (const [name, { values, labels }] of Object.entries(table.columns)) {
    indices.forEach((tableIndex, rowIndex) => {
      const value = values[tableIndex];
      rows[rowIndex][name] = labels ? (labels[value] ?? null) : value;
    });
  }
  return rows;
}
