"use strict";
// Text, tables and folds. Every string in `data` may be captured text. It enters the page only through `append`, which
// never parses markup.

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const steps = data.steps;
const positions = new Map(steps.map((step, position) => [step.ordinal, position]));
const MOST_ROWS = 50, BRIEF = 160;

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(2)) node.append(child);
  return node;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) => filled(document.createElementNS($("axis").namespaceURI, tag), attributes, children);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const number = (value) => value.toLocaleString("en");
const cut = (text, limit) => (text.length > limit ? text.slice(0, limit - 1) + "…" : text);
const cutFront = (text, limit) => (text.length > limit ? "…" + text.slice(1 - limit) : text);
const faint = (...children) => html("p", { class: "faint" }, ...children);
const more = (count, advice) => (count > MOST_ROWS ? [faint(`and ${number(count - MOST_ROWS)} more${advice}`)] : []);

function button(label, action, attributes = {}) {
  const node = html("button", { type: "button", ...attributes }, label);
  node.addEventListener("click", action);
  return node;
}

// A text whose record numbers are links.
function linked(text) {
  return text.split(/(\b[Rr]ecords? \d+(?:(?:, | and )\d+\b(?! more|,\d))*)/).flatMap((part, index) => {
    if (index % 2 === 0) return part;
    return part.split(/(\d+)/).map((piece, n) => (n % 2 && positions.has(+piece) ? recordLink(positions.get(+piece)) : piece));
  });
}

// JSON text, laid out without being parsed, since that would round long numbers.
function indented(text) {
  if (!"[{".includes(text[0])) return text;
  let depth = 0;
  const line = () => "\n" + "  ".repeat(clamp(depth, 0, 20));
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|\{\}|\[\]|[{}[\],:]/g, (token) => {
    if (token.length > 1 || token === '"') return token;
    if (token === ":") return ": ";
    if (token !== ",") depth += "[{".includes(token) ? 1 : -1;
    return "]}".includes(token) ? line() + token : token + line();
  });
}

// A value in brief, with a button that opens it whole.
function value(text, brief = cut(text, BRIEF)) {
  if (brief === text) return text;
  const shown = html("span", {}, brief), toggle = button("show all", () => {
    const open = toggle.ariaExpanded !== "true";
    shown.replaceChildren(open ? html("pre", { tabindex: 0 }, indented(text)) : brief);
    filled(toggle, { "aria-expanded": open }, []).replaceChildren(open ? "show less" : "show all");
  }, { "aria-expanded": false });
  return html("span", { class: "value" }, shown, toggle);
}

// Each cell is its content and a tone. Text may break anywhere, so each cell says how narrow it can bear to be.
function table(rows, attributes = {}) {
  const cell = ([content, tone], column, { length }) => {
    const node = html("td", { class: tone ?? "" }, content);
    const share = column === length - 1 ? 16 : Math.min(54 / (length - 1), 34);
    node.style.setProperty("--least", `${Math.min(node.textContent.length + 0.5, share)}ch`);
    return node;
  };
  return html("table", attributes, rows.map((row) => html("tr", {}, row.map(cell))));
}

// A table of names, each with two values.
function compared(heads, rows, attributes = {}) {
  const node = table(rows, { class: "compared", ...attributes });
  for (const row of node.children) [1, 2].forEach((n) => row.children[n].setAttribute("data-head", heads[n]));
  node.prepend(html("tr", { class: "heads" }, heads.map((name) => html("th", { scope: "col" }, name))));
  return node;
}

function block({ heading, rows, text, indent }) {
  if (heading) return html("h3", {}, heading);
  if (rows) return table(rows.map((row) => row.map(([words, tone]) => [linked(words), tone])), { class: `indent-${indent}` });
  return html("p", { class: `${text[1]} indent-${indent}` }, linked(text[0]));
}

// The content is made when it is first opened.
function folded(summary, content, open = false) {
  const node = html("details", {}, html("summary", {}, summary));
  const fill = () => node.children.length === 1 && node.append(html("div", {}, content()));
  node.addEventListener("toggle", fill);
  node.unfold = () => (fill(), (node.open = true));
  if (open) node.unfold();
  return node;
}
