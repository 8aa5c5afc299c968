// Element construction. Text is only ever added as a text node, so a name cannot become markup.

const getElement = (id) => document.getElementById(id);

/** Create an element from a `selector` such as "td.number". Children are as in `setChildren`. */
function createElement(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = ["svg", "path"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  return setChildren(element, ...children);
}

/** Replace the children. Nested arrays are flattened, and falsy values other than 0 are omitted. */
function setChildren(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** Join the truthy `children` with `separator`, keeping elements as elements. */
function joinChildren(children, separator = " · ") {
  return children.filter(Boolean).flatMap((child, index) => (index ? [separator, child] : [child]));
}

const createChip = (text, className) => createElement(`span.chip.${className}`, null, text);
const createHint = (...children) => createElement("p.hint", null, children);
const createButton = (className, text, onclick) =>
  createElement(`button.${className}`, { type: "button", onclick }, text);
const createExternalLink = (text, href) =>
  createElement("a", { href, target: "_blank", rel: "noreferrer" }, text);
