// The selected record: what it caused, and the state after it.

function differenceTable(differences) {
  const side = ([brief, index]) => (data.values[index] === "nothing" ? brief : value(data.values[index], brief));
  const rows = differences.map(([place, expected, recorded]) => [[place], [side(expected)], [side(recorded), "bad"]]);
  return compared(["at", "expected", "recorded"], rows, { id: "differences" });
}

function changeList(changes) {
  const rows = changes.slice(0, MOST_ROWS).map(([index]) => {
    const entity = entities[index], { verb, fields, content } = changeOf(entity);
    const open = entity !== view.followed && verb === "changes" && changes.length <= 4;
    return folded([followLink(entity), `${verb} `, named(entity, fields, entity.path)], content, open);
  });
  return html("div", { id: "changes" }, rows, more(changes.length, ""));
}

// A line that begins with a tool's name leads to that tool's verdict.
function eventText(text) {
  const name = text.split(":", 1)[0];
  return verdictFolds.has(name) ? [toolLink(name), text.slice(name.length)] : linked(text);
}

function drawRecord() {
  const { ordinal, title, tool, lines, differences, changes, exchange } = steps[view.at];
  const heading = verdictFolds.has(tool) && title.endsWith(tool) ? [title.slice(0, -tool.length), toolLink(tool)] : [title];
  const body = ([label, index]) => [[label, "faint"], [value(data.values[index], cut(data.values[index], 2 * BRIEF))]];
  $("title").replaceChildren(`Record ${ordinal}: `, ...heading);
  $("record").replaceChildren(
    ...(lines ? [table(lines.map(([label, text, tone]) => [[label, "faint"], [eventText(text), tone]]), { id: "events" })] : []),
    ...(differences ? [html("h3", {}, "Differences"), differenceTable(differences)] : []),
    ...(changes ? [html("h3", {}, "Changes"), changeList(changes)] : []),
    ...(exchange ? [html("h3", {}, "Exchange"), table(exchange.map(body), { id: "exchange" })] : []),
  );
}

function drawEntities() {
  const wanted = $("search").value.toLowerCase();
  const matches = (entity) => [entity.name, ...fieldsAt(entity, view.at).values()].some((text) => text.toLowerCase().includes(wanted));
  const found = (collections.get($("collection").value) ?? [])
    .filter((entity) => exists(entity, view.at) && (!wanted || matches(entity)))
    .sort((a, b) => changesAt(b, view.at) - changesAt(a, view.at));
  const rows = found.slice(0, MOST_ROWS).map((entity) => {
    const fields = fieldsAt(entity, view.at);
    return folded([named(entity, fields), html("span", { class: "faint" }, preview(entity, fields)), followLink(entity)], () => fieldTable(fields));
  });
  $("state").replaceChildren(...rows, ...more(found.length, "; filter to find one"), ...(rows.length ? [] : [faint("Nothing here.")]));
}

function drawState() {
  const step = steps[view.at];
  const own = [view.followed?.collection, step.place, entities[step.changes?.[0][0]]?.collection, $("collection").value].find((name) => collections.has(name));
  const names = [...new Set([own, ...[...collections.keys()].slice(0, 1000)])].filter((name) => name !== undefined).sort();
  const size = (name) => number(collections.get(name).filter((entity) => exists(entity, view.at)).length);
  $("collection").replaceChildren(...names.map((name) => html("option", { value: name }, `${name} (${size(name)})`)));
  if (own !== undefined) $("collection").value = own;
  drawEntities();
}

// The lines that the records so far have added to a set, and not removed from it.
function outstanding(added, removed) {
  const lines = new Set();
  for (const step of steps.slice(0, view.at + 1)) {
    step[removed]?.forEach((text) => lines.delete(text));
    step[added]?.forEach((text) => lines.add(text));
  }
  return [...lines];
}

function drawStanding() {
  const sets = [["Tainted", outstanding("tainted", "cleared")], ["Awaiting a check", outstanding("awaited", "settled")]];
  $("standing").replaceChildren(...sets.filter(([, lines]) => lines.length).map(([title, lines]) =>
    folded(`${title} (${number(lines.length)})`, () => [table(lines.slice(-MOST_ROWS).map((line) => [[linked(line)]])), ...more(lines.length, ", from earlier")])));
}
