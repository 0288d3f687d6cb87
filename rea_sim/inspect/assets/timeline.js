// The timeline. Each kind of mark is one path, so that thousands of records redraw at once.

const ROW = 18, CHARACTER = 6.7, STRIP = 14, FEWEST = 20;
const has = (position, ...kinds) => (steps[position].marks ?? []).some((mark) => kinds.includes(mark[1]));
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
  const current = steps[view.at].marks?.[0][0] === lane;
  return svg("text", { x: 4, y: lane * ROW + 13, class: current ? "current" : "" }, cutFront(name, room), svg("title", {}, name));
}

function drawLanes({ width, left, pitch, x }) {
  const height = Math.max(data.lanes.length, 1) * ROW, last = view.start + view.count - 1;
  const drawn = Object.fromEntries(["stripe", "taint", "followed", ...Object.keys(KINDS)].map((kind) => [kind, ""]));
  data.lanes.forEach((_, lane) => (drawn.stripe += lane % 2 ? "" : `M0 ${lane * ROW}h${width}v${ROW}H0z`));
  for (const [lane, from, to] of data.spans) {
    const begin = x(Math.max(from, view.start - 0.5)), end = x(Math.min(to + 0.5, last + 0.5));
    if (end > begin) drawn.taint += `M${begin} ${lane * ROW + 2}H${end}v${ROW - 4}H${begin}z`;
  }
  for (const position of view.followed?.positions ?? []) {
    if (position >= view.start && position <= last) drawn.followed += `M${x(position)} 0v${height}`;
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
    // The further calls within one entry are numbered past the last entry, and would put the axis out of order.
    const { ordinal } = steps.findLast((step, at) => at <= position && step.ordinal <= data.lastEntry) ?? steps[position];
    if (x(position) < width - 16) parts.push(svg("text", { x: x(position), y: top + 11, "text-anchor": "middle" }, `${ordinal}`));
  }
  filled($("axis"), { width, height: top + 16 }, []).replaceChildren(svg("text", { x: 4, y: top + 11 }, "record"), ...parts);
}

function drawTimeline() {
  view.start = clamp(Math.round(view.start), 0, steps.length - view.count);
  const measures = layout();
  drawLanes(measures);
  drawAxis(measures);
}

function drawCursor() {
  if (view.at < view.start || view.at >= view.start + view.count) view.start = view.at - view.count / 2;
  const step = steps[view.at], top = (step.marks?.[0][0] ?? NaN) * ROW, scroller = $("scroller");
  filled($("timeline"), { "aria-valuemin": 0, "aria-valuemax": steps.length - 1, "aria-valuenow": view.at }, []);
  $("timeline").setAttribute("aria-valuetext", `Record ${step.ordinal}: ${step.title}. ${KINDS[step.marks?.[0][1]]?.[0] ?? ""}`);
  drawTimeline();
  if (top >= 0) scroller.scrollTop = clamp(scroller.scrollTop, top + ROW - scroller.clientHeight, top);
}

function zoom(factor) {
  view.count = Math.min(Math.max(Math.round(view.count * factor), FEWEST), steps.length);
  view.start = view.at - view.count / 2;
  drawTimeline();
}

// The position of the record under a click, if there is one.
function pointed(event) {
  const { left, span, pitch } = layout(), x = event.clientX - $("axis").getBoundingClientRect().left - left;
  if (x < 0 || x > span) return;
  if (!whole() && event.clientY - $("axis").getBoundingClientRect().top < STRIP) {
    view.start = (x / span) * steps.length - view.count / 2;
    return Math.floor((x / span) * steps.length);
  }
  // Marks may be closer than a pointer can aim, so the nearest one in the lane wins.
  const lane = Math.floor((event.clientY - $("lanes").getBoundingClientRect().top) / ROW), exact = view.start + x / pitch - 0.5;
  const reach = Math.ceil(6 / pitch), near = Array.from({ length: 2 * reach + 1 }, (_, n) => Math.round(exact) - reach + n);
  const marked = near.filter((position) => Math.abs(position - exact) * pitch <= 6 && steps[position]?.marks?.some((mark) => mark[0] === lane));
  return marked.sort((a, b) => Math.abs(a - exact) - Math.abs(b - exact))[0] ?? Math.round(exact);
}
