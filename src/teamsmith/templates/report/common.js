const SVG = "http://www.w3.org/2000/svg";
const byId = (id) => document.getElementById(id);
const readJson = (id) => JSON.parse(byId(id).textContent);

// Strings among the children become text nodes, so a model's words are never read as markup.
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const element = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const shape = (tag, attributes = {}, ...children) => filled(document.createElementNS(SVG, tag), attributes, children);

function quantity(value, unit = "", digits = 4) {
  const style =
    Math.abs(value) >= 1000 && digits > 2 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits };
  const isTiny = value !== 0 && Math.abs(value) < 1e-4;
  return `${isTiny ? value.toExponential(2) : (value + 0).toLocaleString("en-US", { ...style, roundingMode: "halfEven" })} ${unit}`.trim();
}

function download(name, address) {
  element("a", { href: address, download: `${name.replace(/[^\p{L}\p{N}_]+/gu, "-")}.svg` }).click();
}
