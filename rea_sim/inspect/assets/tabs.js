// The tabs, which are about the capture as a whole.

const TABS = new Map([
  ["verdicts", "Verdicts"],
  ["types", `Types ${data.types.length}`],
  ...Object.entries(data.tabs).map(([name, { title, count }]) => [name, `${title} ${number(count)}`]),
]);
const verdictFolds = new Map();
const label = (text, tone) => html("span", { class: `label ${tone}` }, text);

function toolLink(name, text = name) {
  const fold = verdictFolds.get(name);
  return fold ? link({ tab: "verdicts", atRecord: false }, text, () => (fold.unfold(), reveal(fold))) : "";
}

function drawVerdicts() {
  for (const [group, title] of [["withheld", "Withheld writes"], ["served", "Served writes"], ["reads", "Reads"]]) {
    const tools = data.tools.filter((tool) => tool.group === group);
    if (tools.length) $("verdicts").append(html("h2", {}, `${title} (${tools.length})`));
    for (const tool of tools) {
      const labels = [label(...tool.label), ...tool.notes.map((note) => label(note, "warn"))];
      const why = tool.why ? html("span", { class: "why" }, tool.why) : "";
      const summary = [labels, html("code", {}, tool.name), " ", html("span", { class: "faint" }, tool.call), why];
      verdictFolds.set(tool.name, $("verdicts").appendChild(folded(summary, () => tool.blocks.map(block))));
    }
  }
}

function drawGroups(name, { blocks: opening, groups, count }) {
  const fold = ({ name: tool, size, withheld, blocks }) => folded(
    [withheld ? label("withheld", "bad") : "", html("code", {}, tool), " ", html("span", { class: "faint" }, size)],
    () => [blocks.map(block), html("p", {}, toolLink(tool, "Its verdict"))],
    withheld || count <= MOST_ROWS / 2,
  );
  filled($(name), {}, [opening.map(block), groups.map(fold)]);
}

function drawTabs() {
  drawVerdicts();
  drawTypes();
  for (const [name, tab] of Object.entries(data.tabs)) drawGroups(name, tab);
  $("tabs").append(
    ...[...TABS].map(([tab, title]) => link({ tab, atRecord: false }, title, () => reveal($("learned")), { "data-tab": tab })),
    link({ atRecord: true }, "Record", revealRecord, { "data-tab": "record" }),
  );
}

function showTab() {
  for (const tab of TABS.keys()) $(tab).hidden = tab !== view.tab;
  for (const node of $("tabs").children) node.setAttribute("aria-current", node.dataset.tab === view.tab);
  document.querySelector("main").classList.toggle("at-record", view.atRecord);
}
