"use strict";
// Every string in `data` may be captured text. It enters the page only through `append`, which never parses markup.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const steps = data.steps;
const positions = new Map(steps.map((step, position) => [step.ordinal, position]));
const ROW = 18, CHARACTER = 6.7, STRIP = 14, FEWEST = 20, MOST_ROWS = 50;
const view = { at: 0, start: 0, count: steps.length <= 260 ? steps.length : 160 };

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) => filled(document.createElementNS($("axis").namespaceURI, tag), attributes, children);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const number = (value) => value.toLocaleString("en");
const has = (position, ...kinds) => (steps[position].marks ?? []).some((mark) => kinds.includes(mark[1]));

// Text

function linked(text) {
  return text.split(/(\b[Rr]ecords? \d+(?:(?:, | and )\d+\b(?! more|,\d))*)/).flatMap((part, index) => {
    if (index % 2 === 0) return part;
    return part.split(/(\d+)/).map((piece, n) => (n % 2 && positions.has(+piece) ? html("a", { href: `#${piece}` }, piece) : piece));
  });
}

function table(rows, attributes = {}, shown = linked) {
  const cells = (row) => row.map(([text, tone]) => html("td", { class: tone ?? "" }, shown(text)));
  return html("table", attributes, rows.map((row) => html("tr", {}, cells(row))));
}

function block({ heading, rows, text, indent }) {
  if (heading) return html("h3", {}, heading);
  if (rows) return table(rows, { class: `indent-${indent}` });
  return html("p", { class: `${text[1]} indent-${indent}` }, linked(text[0]));
}

function folded(summary, content, open = false) {
  const node = html("details", {}, html("summary", {}, summary));
  const fill = () => node.children.length === 1 && node.append(html("div", {}, content()));
  node.addEventListener("toggle", fill);
  if (open) {
    node.open = true;
    fill();
  }
  return node;
}

function drawVerdicts() {
  for (const [group, title] of [["withheld", "Withheld writes"], ["served", "Served writes"], ["reads", "Reads"]]) {
    const tools = data.tools.filter((tool) => tool.group === group);
    if (tools.length) $("verdicts").append(html("h2", {}, `${title} (${tools.length})`));
    for (const { name, call, label, why, blocks } of tools) {
      const summary = [html("span", { class: `label ${label[1]}` }, label[0]), html("code", {}, name), " ", html("span", { class: "faint" }, call)];
      if (why) summary.push(html("span", { class: "why" }, why));
      $("verdicts").append(folded(summary, () => blocks.map(block)));
    }
  }
}

// The timeline. Each kind of mark is one path, so that thousands of records redraw at once.

const square = (x, y, r) => `M${x - r} ${y - r}h${2 * r}v${2 * r}h${-2 * r}z`;
const KINDS = {
  read: ["not checked", (x, y) => `M${x} ${y - 3}v6`],
  effect: ["consequence", (x, y, r) => square(x, y, r - 1)],
  passed: ["check passed", (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`],
  write: ["write", (x, y, r) => `M${x - r} ${y - 5}h${2 * r}v10h${-2 * r}z`],
  unmodelled: ["write not modelled", (x, y) => `M${x} ${y - 6}l5 6l-5 6l-5 -6z`],
  failed: ["check failed", (x, y) => `M${x - 4} ${y - 4}l8 8m0 -8l-8 8`],
};

function drawLegend() {
  const entry = (label, mark) => html("li", {}, svg("svg", { width: 16, height: 16, "aria-hidden": true }, mark), label);
  for (const kind of ["write", "effect", "unmodelled", "passed", "failed", "read"]) {
    $("legend").append(entry(KINDS[kind][0], svg("path", { class: kind, d: KINDS[kind][1](8, 8, 4) })));
  }
  $("legend").append(entry("tainted", svg("path", { class: "taint", d: square(8, 8, 7) })));
}

function layout() {
  const width = $("scroller").clientWidth, longest = Math.max(12, ...data.lanes.map((name) => name.length));
  const left = Math.min(longest * CHARACTER + 16, width * 0.32), span = width - left - 8, pitch = span / view.count;
  return { width, left, span, pitch, x: (position) => left + (position - view.start + 0.5) * pitch };
}

function laneLabel(name, lane, room) {
  const shown = name.length > room ? "…" + name.slice(1 - room) : name;
  const current = steps[view.at].marks?.[0][0] === lane;
  return svg("text", { x: 4, y: lane * ROW + 13, class: current ? "current" : "" }, shown, svg("title", {}, name));
}

function drawLanes({ width, left, pitch, x }) {
  const height = Math.max(data.lanes.length, 1) * ROW, last = view.start + view.count - 1;
  const drawn = Object.fromEntries(["stripe", "taint", ...Object.keys(KINDS)].map((kind) => [kind, ""]));
  data.lanes.forEach((_, lane) => (drawn.stripe += lane % 2 ? "" : `M0 ${lane * ROW}h${width}v${ROW}H0z`));
  for (const [lane, from, to] of data.spans) {
    const begin = x(Math.max(from, view.start - 0.5)), end = x(Math.min(to + 0.5, last + 0.5));
    if (end > begin) drawn.taint += `M${begin} ${lane * ROW + 2}H${end}v${ROW - 4}H${begin}z`;
  }
  for (let position = view.start; position <= last; position++) {
    for (const [lane, kind] of steps[position].marks ?? []) {
      drawn[kind] += KINDS[kind][1](x(position), (lane + 0.5) * ROW, clamp(pitch * 0.5, 2, 4));
    }
  }
  const half = Math.max(pitch / 2, 3), room = Math.max(Math.floor((left - 12) / CHARACTER), 4);
  filled($("lanes"), { width, height }, []).replaceChildren(
    ...Object.entries(drawn).map(([kind, d]) => svg("path", { class: kind, d })),
    ...data.lanes.map((name, lane) => laneLabel(name, lane, room)),
    ...(view.at >= view.start && view.at <= last ? [svg("rect", { class: "cursor", x: x(view.at) - half, width: 2 * half, height })] : []),
  );
}

const whole = () => view.count === steps.length;
const failures = steps.flatMap((_, position) => (has(position, "failed") ? position : []));

function drawAxis({ width, left, span, pitch, x }) {
  const top = whole() ? 0 : STRIP + 4, parts = [];
  if (!whole()) {
    const along = (position) => left + (position / steps.length) * span;
    parts.push(
      svg("text", { x: 4, y: 11 }, `all ${number(steps.length)}`),
      svg("rect", { class: "stripe", x: left, width: span, height: STRIP }),
      svg("path", { class: "failed", d: failures.map((position) => `M${along(position)} 3v${STRIP - 6}`).join("") }),
      svg("rect", { class: "window", x: along(view.start), y: 0.5, width: along(view.count) - left, height: STRIP - 1 }),
    );
  }
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(60 / pitch, 1)));
  const every = [1, 2, 5, 10].map((n) => n * magnitude).find((n) => n * pitch >= 60) ?? 10 * magnitude;
  for (let position = Math.ceil(view.start / every) * every; position < view.start + view.count; position += every) {
    if (x(position) < width - 16) parts.push(svg("text", { x: x(position), y: top + 11, "text-anchor": "middle" }, `${steps[position].ordinal}`));
  }
  filled($("axis"), { width, height: top + 16 }, []).replaceChildren(svg("text", { x: 4, y: top + 11 }, "record"), ...parts);
}

function drawTimeline() {
  view.start = clamp(Math.round(view.start), 0, steps.length - view.count);
  const measures = layout();
  drawLanes(measures);
  drawAxis(measures);
}

// The state as of a record: the initial state, with the changes of every record up to it.

let folding = { next: Infinity };

function write(held, [collection, name, fields]) {
  if (!held.has(collection)) held.set(collection, new Map());
  const members = held.get(collection);
  if (fields === null) return members.delete(name);
  if (!members.has(name)) members.set(name, new Map());
  for (const [field, value] of fields) value === null ? members.get(name).delete(field) : members.get(name).set(field, value);
}

function stateAt(position) {
  if (folding.next > position + 1) {
    folding = { next: 0, held: new Map(), taint: new Set(), ledger: new Set() };
    data.initial.forEach((change) => write(folding.held, change));
  }
  for (; folding.next <= position; folding.next++) {
    const step = steps[folding.next];
    step.changes?.forEach((change) => write(folding.held, change));
    step.cleared?.forEach((text) => folding.taint.delete(text));
    step.tainted?.forEach((text) => folding.taint.add(text));
    step.settled?.forEach((text) => folding.ledger.delete(text));
    step.awaited?.forEach((text) => folding.ledger.add(text));
  }
  return folding;
}

const more = (count, advice) => (count > MOST_ROWS ? [html("p", { class: "faint" }, `and ${number(count - MOST_ROWS)} more${advice}`)] : []);

function drawEntities() {
  const collection = $("collection").value, wanted = $("search").value.toLowerCase(), step = steps[view.at];
  const changed = new Map((step.changes ?? []).filter((change) => change[0] === collection).map((change) => change.slice(1)));
  const found = [...(stateAt(view.at).held.get(collection) ?? [])]
    .filter(([name, fields]) => !wanted || [name, ...fields.values()].some((text) => text.toLowerCase().includes(wanted)))
    .sort(([a], [b]) => changed.has(b) - changed.has(a));
  const rows = found.slice(0, MOST_ROWS).map(([name, fields]) => {
    const pairs = [...fields], written = new Set((changed.get(name) ?? []).map(([field]) => field));
    const preview = pairs.slice(0, 8).map((pair) => pair.join(": ")).join(", ").slice(0, 200);
    const content = () => table(pairs.map(([field, value]) => [[field, "faint"], [value, written.has(field) ? "strong" : ""]]), {}, String);
    return folded([html("code", {}, name), html("span", { class: "faint" }, preview)], content, changed.size < 3 && changed.has(name));
  });
  $("state").replaceChildren(...rows, ...more(found.length, "; filter to find one"), ...(rows.length ? [] : [html("p", { class: "faint" }, "Nothing here.")]));
}

function drawState() {
  const { held, taint, ledger } = stateAt(view.at), step = steps[view.at];
  const own = [step.place, step.changes?.[0][0], $("collection").value].find((name) => held.has(name));
  const names = [...new Set([own, ...[...held.keys()].slice(0, 1000)])].filter((name) => name !== undefined).sort();
  $("collection").replaceChildren(...names.map((name) => html("option", { value: name }, `${name} (${number(held.get(name).size)})`)));
  if (own !== undefined) $("collection").value = own;
  drawEntities();
  const sets = [["Tainted", [...taint]], ["Awaiting a check", [...ledger]]].filter(([, lines]) => lines.length);
  $("standing").replaceChildren(...sets.map(([title, lines]) =>
    folded(`${title} (${number(lines.length)})`, () => [table(lines.slice(-MOST_ROWS).map((line) => [[line]])), ...more(lines.length, ", from earlier")])));
}

function drawRecord() {
  const step = steps[view.at], parts = [html("h2", {}, `Record ${step.ordinal}: ${step.title}`)];
  if (step.lines) parts.push(table(step.lines.map(([label, text, tone]) => [[label, "faint"], [text, tone]]), { id: "events" }));
  if (step.differences) {
    const differences = table(step.differences.map(([place, expected, recorded]) => [[place], [expected], [recorded, "bad"]]), { id: "differences" }, String);
    differences.prepend(html("tr", {}, ["at", "expected", "recorded"].map((name) => html("th", { scope: "col" }, name))));
    parts.push(html("h3", {}, "Differences"), differences);
  }
  if (step.bodies) {
    parts.push(html("h3", {}, "Exchange"), table(step.bodies.map((text, n) => [[n ? "answered" : "sent", "faint"], [text]]), { id: "exchange" }, String));
  }
  $("record").replaceChildren(...parts);
}

// Moving

function select(position) {
  view.at = clamp(position, 0, steps.length - 1);
  if (view.at < view.start || view.at >= view.start + view.count) view.start = view.at - view.count / 2;
  const step = steps[view.at], top = (step.marks?.[0][0] ?? NaN) * ROW, scroller = $("scroller");
  filled($("timeline"), { "aria-valuemin": 0, "aria-valuemax": steps.length - 1, "aria-valuenow": view.at }, []);
  $("timeline").setAttribute("aria-valuetext", `Record ${step.ordinal}: ${step.title}. ${KINDS[step.marks?.[0][1]]?.[0] ?? ""}`);
  $("ordinal").value = step.ordinal;
  $("ordinal").setCustomValidity("");
  drawTimeline();
  drawRecord();
  drawState();
  if (top >= 0) scroller.scrollTop = clamp(scroller.scrollTop, top + ROW - scroller.clientHeight, top);
  clearTimeout(select.remembering); // Browsers limit how often a page may change its address.
  select.remembering = setTimeout(() => history.replaceState(null, "", `#${step.ordinal}`), 300);
}

function seek(direction, ...kinds) {
  for (let distance = 1; distance <= steps.length; distance++) {
    const position = (view.at + direction * distance + steps.length) % steps.length;
    if (has(position, ...kinds)) return select(position);
  }
}

function zoom(factor) {
  view.count = Math.min(Math.max(Math.round(view.count * factor), FEWEST), steps.length);
  view.start = view.at - view.count / 2;
  drawTimeline();
}

const KEYS = new Map(Object.entries({
  ArrowLeft: () => select(view.at - 1),
  ArrowRight: () => select(view.at + 1),
  PageUp: () => select(view.at - Math.ceil(view.count / 4)),
  PageDown: () => select(view.at + Math.ceil(view.count / 4)),
  Home: () => select(0),
  End: () => select(steps.length - 1),
  w: () => seek(1, "write", "unmodelled"),
  W: () => seek(-1, "write", "unmodelled"),
  f: () => seek(1, "failed"),
  F: () => seek(-1, "failed"),
  "+": () => zoom(0.5),
  "=": () => zoom(0.5),
  "-": () => zoom(2),
}));

function pointed(event) {
  const { left, span, pitch } = layout(), x = event.clientX - $("axis").getBoundingClientRect().left - left;
  if (x < 0 || x > span) return;
  if (!whole() && event.clientY - $("axis").getBoundingClientRect().top < STRIP) {
    view.start = (x / span) * steps.length - view.count / 2;
    return select(Math.floor((x / span) * steps.length));
  }
  // Marks may be closer than a pointer can aim, so the nearest one in the lane wins.
  const lane = Math.floor((event.clientY - $("lanes").getBoundingClientRect().top) / ROW), exact = view.start + x / pitch - 0.5;
  const reach = Math.ceil(6 / pitch), near = Array.from({ length: 2 * reach + 1 }, (_, n) => Math.round(exact) - reach + n);
  const marked = near.filter((position) => Math.abs(position - exact) * pitch <= 6 && steps[position]?.marks?.some((mark) => mark[0] === lane));
  select(marked.sort((a, b) => Math.abs(a - exact) - Math.abs(b - exact))[0] ?? Math.round(exact));
}

const addressed = () => (/^#\d+$/.test(location.hash) ? positions.get(+location.hash.slice(1)) : undefined);

function listen() {
  $("timeline").addEventListener("keydown", (event) => {
    if (!KEYS.has(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    KEYS.get(event.key)();
  });
  $("timeline").addEventListener("click", (event) => {
    pointed(event);
    $("timeline").focus({ preventScroll: true });
  });
  $("timeline").addEventListener("wheel", (event) => {
    if (whole() || Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
    event.preventDefault();
    view.start += event.deltaX / layout().pitch;
    drawTimeline();
  });
  document.querySelectorAll("[data-key]").forEach((button) => button.addEventListener("click", KEYS.get(button.dataset.key)));
  $("go").addEventListener("submit", (event) => {
    event.preventDefault();
    const position = positions.get(Number.parseInt($("ordinal").value, 10));
    if (position !== undefined) return select(position);
    $("ordinal").setCustomValidity("There is no such record.");
    $("ordinal").reportValidity();
  });
  $("ordinal").addEventListener("input", () => $("ordinal").setCustomValidity(""));
  $("collection").addEventListener("change", drawEntities);
  $("search").addEventListener("input", drawEntities);
  document.addEventListener("click", (event) => {
    if (event.target.tagName !== "A") return;
    event.preventDefault();
    select(positions.get(+event.target.textContent));
    $("timeline").focus();
  });
  addEventListener("hashchange", () => select(addressed() ?? view.at));
  addEventListener("resize", drawTimeline);
}

document.title = $("headline").textContent = data.headline[0];
$("facts").append(data.headline[1]);
$("warnings").append(...data.warnings.map((text) => html("p", { class: "warn" }, `Warning: ${text}`)));
$("next-failed").disabled = failures.length === 0;
drawVerdicts();
drawLegend();
listen();
select(addressed() ?? failures[0] ?? Math.max(steps.findIndex((_, position) => has(position, "write", "unmodelled")), 0));
