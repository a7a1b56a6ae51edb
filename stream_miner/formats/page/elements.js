"use strict";
// Every name reaches the page as a text node or an attribute's value, and so never as markup.

const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS(byId("graph").namespaceURI, tag), attributes, children);

const figure = (value, digits = 0) =>
  new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits }).format(value);
const percent = (share) => `${figure(100 * share)}%`;
const row = (...cells) => html("tr", {}, ...cells.map((cell) => html("td", {}, ...[cell].flat())));

function sparkline(values) {
  const low = Math.min(0, ...values);
  const range = Math.max(...values) - low || 1;
  const step = 80 / Math.max(values.length - 1, 1);
  const points = values.map((value, place) => `${place * step},${17 - (16 * (value - low)) / range}`);
  return svg("svg", { width: 80, height: 18 }, svg("polyline", { points: points.join(" ") }));
}
