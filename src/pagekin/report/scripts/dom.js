// Building elements. Strings only ever become text, so nothing from a site can become markup.

/** An element, from "tag.class.class", optional attributes, and children. Empty children are skipped. */
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const isSvg = ["svg", "path", "rect", "title"].includes(tag);
  const node = isSvg
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (value != null) node.setAttribute(key, value);
  }
  return fill(node, children);
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}
