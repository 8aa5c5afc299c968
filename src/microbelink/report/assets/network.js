// A disease's network. plotting/layout.py selects and orders the nodes.

function renderNodeColumn(gridColumn, title, nodes) {
  const style = `grid-column: ${gridColumn}`;
  return [
    createElement("p.overline", { style }, title),
    createElement("div.nodes", { style }, nodes),
  ];
}

function renderEdgeColumn(gridColumn, className, paths) {
  const attributes = { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": true };
  const svg = createElement("svg", attributes, paths);
  return createElement(`div.edges.${className}`, { style: `grid-column: ${gridColumn}` }, svg);
}

function renderNetwork(disease) {
  const layout = PAYLOAD.networks[disease.index];
  const microbes = layout.microbes.map((index) => ENTITIES.microbe[index]);
  const neighbors = layout.diseases.map((index) => ENTITIES.disease[index]);
  const getNodeY = (nodes, node) => (nodes.indexOf(node) + 0.5) / nodes.length;
  const edges = [];

  function renderEdge(pair, startY, endY) {
    const link = getLink(pair);
    const path = createElement(`path.edge.${link ? getMajorityDirection(link) : "candidate"}`, {
      d: `M0 ${startY}C.5 ${startY} .5 ${endY} 1 ${endY}`,
    });
    if (link) path.style.strokeWidth = Math.min(0.4 + 0.7 * Math.sqrt(link.studies), 3.5);
    edges.push({ ...pair, path });
    return path;
  }

  function highlightEdges(entity) {
    graph.classList.toggle("has-highlight", Boolean(entity));
    for (const edge of edges) {
      edge.path.classList.toggle("highlighted", edge[entity?.type] === entity);
    }
  }

  function renderNode(entity, nodeType, onclick) {
    const attributes = {
      type: "button",
      title: entity.name,
      "aria-label": `${entity.name}, ${nodeType}`,
      onclick,
      onmouseenter: () => highlightEdges(entity),
      onfocus: () => highlightEdges(entity),
      onmouseleave: () => highlightEdges(null),
      onblur: () => highlightEdges(null),
    };
    return createElement(`button.node.${nodeType}`, attributes, renderName(entity));
  }

  const directEdges = microbes.map((microbe) =>
    renderEdge({ disease, microbe }, 0.5, getNodeY(microbes, microbe)),
  );
  const indirectEdges = neighbors
    .flatMap((neighbor) => microbes.map((microbe) => ({ disease: neighbor, microbe })))
    .filter(getLink)
    .map((pair) =>
      renderEdge(pair, getNodeY(microbes, pair.microbe), getNodeY(neighbors, pair.disease)),
    );
  const microbeNodes = microbes.map((microbe) => {
    const pair = { disease, microbe };
    return renderNode(microbe, getLink(pair) ? "known" : "candidate", () => openPair(pair));
  });
  const neighborNodes = neighbors.map((neighbor) =>
    renderNode(neighbor, "disease", () => navigateToEntity(neighbor)),
  );
  const graph = createElement(
    "div.network",
    null,
    renderNodeColumn(1, "", createElement("div.node.disease.center", null, disease.name)),
    renderEdgeColumn(2, "direct", directEdges),
    renderNodeColumn(3, "Microbes", microbeNodes),
    renderEdgeColumn(4, "indirect", indirectEdges),
    renderNodeColumn(5, "Similar diseases", neighborNodes),
  );
  return [getElement("network-legend").content.cloneNode(true), graph];
}
