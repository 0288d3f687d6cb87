// The types: a box for each, in one column so that it fits any width, with an arrow to each type that it refers to.

const BOX = { width: 200, height: 24, pitch: 32, indent: 14 };
const middle = (row) => row * BOX.pitch + BOX.height / 2 + 1;

const refers = (from, to) => data.types[from].refers.some(([other]) => other === to);

// Two types that refer to each other share one arrow. Longer arrows end nearer a box's middle, so that few cross.
function arrow(upper, lower) {
  const x = BOX.width + 1, rows = lower - upper, reach = 22 + (140 * rows) / Math.max(data.types.length - 1, 6);
  const offset = Math.max(11 - 3 * rows, 0), top = middle(upper) + (rows ? offset : -6), bottom = middle(lower) - (rows ? offset : -6);
  const head = (y) => `M${x + 7} ${y - 3}l-6 3l6 3`;
  const curve = `M${x} ${top}h8C${x + reach} ${top} ${x + reach} ${bottom} ${x + 8} ${bottom}h-8`;
  const d = curve + (refers(lower, upper) ? head(top) : "") + (rows && refers(upper, lower) ? head(bottom) : "");
  return { ends: [upper, lower], node: svg("path", { d }) };
}

function allArrows() {
  const pairs = data.types.flatMap((type, from) => type.refers.map(([to]) => [Math.min(from, to), Math.max(from, to)]));
  return [...new Map(pairs.map((pair) => [`${pair}`, pair])).values()].map((pair) => arrow(...pair));
}

function typeBox({ name, template, depth, size }, row, arrows, fold) {
  const x = 1 + Math.min(depth, 4) * BOX.indent, y = middle(row) + 4, room = Math.floor((BOX.width - x - 50) / CHARACTER);
  const parts = [
    svg("rect", { x, y: row * BOX.pitch + 1, width: BOX.width - x, height: BOX.height, rx: 5 }),
    svg("text", { x: x + 8, y }, cutFront(name, room)),
    svg("text", { x: BOX.width - 8, y, "text-anchor": "end" }, number(size)),
    svg("title", {}, template),
  ];
  const box = link({ tab: "types", atRecord: false }, parts, () => (fold.unfold(), reveal(fold)), {}, svg);
  const light = (on) => () => arrows.forEach(({ ends, node }) => node.classList.toggle("lit", on && ends.includes(row)));
  for (const [event, on] of [["pointerenter", true], ["focus", true], ["pointerleave", false], ["blur", false]]) box.addEventListener(event, light(on));
  return box;
}

function typeFold({ name, template, facts, refers: targets, writes }) {
  const content = () => table([
    [["path", "faint"], [template]],
    ...targets.map(([to, through]) => [["refers to", "faint"], [`${data.types[to].name}, through ${through}`]]),
    ...writes.map((tool) => [["written by", "faint"], [toolLink(tool)]]),
  ]);
  return folded([html("code", {}, name), " ", html("span", { class: "faint" }, facts)], content);
}

function drawTypes() {
  if (!data.types.length) return $("types").append(html("p", {}, "No type was found: no read shows entities that have an identity."));
  const arrows = allArrows();
  const folds = data.types.map(typeFold), width = BOX.width + 140, height = data.types.length * BOX.pitch;
  const boxes = data.types.map((type, row) => typeBox(type, row, arrows, folds[row]));
  filled($("types"), {}, [
    html("p", {}, "Each box is a type, with the number of entities that it starts with. An arrow points to a type that it refers to. An indented type lies under another's path."),
    svg("svg", { id: "diagram", width, height, viewBox: `0 0 ${width} ${height}` }, arrows.map(({ node }) => node), boxes),
    folds,
  ]);
}
