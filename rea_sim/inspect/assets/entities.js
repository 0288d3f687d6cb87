// Entities through time: each one's changes, its fields as of a record, and how it is shown.

const entities = data.entities.map(([path, collection, name, labelField]) => ({ path, collection, name, labelField, changes: [], positions: [] }));
const collections = new Map();
for (const entity of entities) {
  if (!collections.has(entity.collection)) collections.set(entity.collection, []);
  collections.get(entity.collection).push(entity);
}
for (const [index, fields] of data.initial) entities[index].changes.push([-1, fields]);
steps.forEach(({ changes = [], concerns = [] }, position) => {
  for (const [index, fields] of changes) entities[index].changes.push([position, fields]);
  for (const index of new Set([...changes.map((change) => change[0]), ...concerns])) entities[index].positions.push(position);
});

const exists = (entity, position) => Boolean(entity.changes.findLast(([at]) => at <= position)?.[1]);
const changesAt = (entity, position) => entity.changes.some(([at]) => at === position);

// Its fields after the record at a position, as JSON text by name. Null when it is not there.
function fieldsAt(entity, position) {
  let held = null;
  for (const [at, fields] of entity.changes) {
    if (at > position) break;
    held = fields && (held ?? new Map());
    for (const [name, index] of fields ?? []) index === null ? held.delete(name) : held.set(name, data.values[index]);
  }
  return held;
}

// What a person would call it. A long id is only begun, where a label tells it apart.
function named(entity, fields, id = entity.name) {
  const text = fields?.get(entity.labelField) ?? "", label = /^".+"$/.test(text) ? text.slice(1, -1) : "";
  const shown = label && id === entity.name && id.length > 16 ? cut(id, 9) : id;
  return [html("code", { title: entity.path }, shown), ...(label ? [html("span", { class: "name" }, cut(label, 60))] : [])];
}

function preview(entity, fields) {
  const isNews = ([name, text]) => name !== entity.labelField && text !== entity.name && text !== `"${entity.name}"`;
  return cut([...fields].filter(isNews).slice(0, 8).map(([name, text]) => `${name}: ${cut(text, 60)}`).join(", "), 200);
}

const fieldTable = (fields) => table([...fields].map(([name, text]) => [[name, "faint"], [value(text)]]));

function sharedLength(ours, theirs) {
  let shared = 0;
  while (shared < ours.length && ours[shared] === theirs[shared]) shared++;
  return shared;
}

// Of two objects or arrays, the members from the first that differs to the last.
function differing(texts) {
  const both = texts.map((text) => indented(text).split("\n").map((line) => line.trim().replace(/,$/, "")));
  const head = sharedLength(...both), rests = both.map((lines) => lines.slice(head));
  const tail = sharedLength(...rests.map((lines) => [...lines].reverse()));
  return rests.map((lines) => `${head ? "… " : ""}${lines.slice(0, lines.length - tail).join(" ")}${tail ? " …" : ""}`);
}

// Two long values are each cut so that the place at which they differ is in view.
function sides(was = "nothing", now = "nothing") {
  if (Math.max(was.length, now.length) <= BRIEF) return [was, now];
  const briefs = was[0] === now[0] && "[{".includes(was[0]) ? differing([was, now]) : [was, now];
  const skipped = sharedLength(...briefs) - BRIEF / 4, from = (text) => (skipped > 0 ? "…" + text.slice(skipped) : text);
  return [was, now].map((text, n) => value(text, cut(from(briefs[n]), BRIEF)));
}

// What the selected record did to an entity: a verb, its latest fields, and a maker of the table that shows it.
function changeOf(entity) {
  const was = fieldsAt(entity, view.at - 1), now = fieldsAt(entity, view.at);
  if (!was || !now) return { verb: now ? "creates" : "deletes", fields: now ?? was, content: () => fieldTable(now ?? was) };
  const row = (name) => {
    const [before, after] = sides(was.get(name), now.get(name));
    return [[name, "faint"], [before], [after, "strong"]];
  };
  const names = [...new Set([...was.keys(), ...now.keys()])].filter((name) => was.get(name) !== now.get(name));
  return { verb: "changes", fields: now, content: () => compared(["field", "before", "after"], names.map(row)) };
}

function followLink(entity) {
  const arrived = () => (($("selection").scrollTop = 0), revealRecord());
  return link({ followed: entity, atRecord: true }, "follow", arrived, { class: "follow", "aria-label": `Follow ${entity.path}` });
}

// The records that concern the entity, as many as fit on either side of the selected one.
function trailOf({ positions: all }) {
  const from = Math.max(all.findLastIndex((position) => position <= view.at) - MOST_ROWS / 2, 0), shown = all.slice(from, from + MOST_ROWS);
  const links = shown.map((position) => [recordLink(position, { title: steps[position].title, ...(position === view.at && { "aria-current": "step" }) }), " "]);
  if (!all.length) return faint("No record calls or changes it.");
  return html("p", { id: "trail" }, "Its records: ", from ? "… " : "", links, from + shown.length < all.length ? "…" : "");
}

function followedNow(entity) {
  const fields = fieldsAt(entity, view.at), all = () => folded("All its fields", () => fieldTable(fields));
  if (!changesAt(entity, view.at)) return fields ? [faint("This record leaves it as it was."), fieldTable(fields)] : [faint("It is not in the state as of this record.")];
  const { verb, content } = changeOf(entity);
  return [html("p", {}, `This record ${verb} it.`), content(), ...(verb === "changes" ? [all()] : [])];
}

function drawFollowing() {
  const entity = view.followed;
  if (!entity) return $("following").replaceChildren();
  const label = named(entity, fieldsAt(entity, view.at) ?? fieldsAt(entity, view.at - 1), entity.path);
  const controls = [button("Previous", () => KEYS.get("E")()), button("Next", () => KEYS.get("e")()), button("Stop", () => go({ followed: undefined }))];
  const focused = [...$("following").querySelectorAll(".controls button")].indexOf(document.activeElement);
  const heading = html("h3", {}, "Following ", label.map((part) => [part, " "]));
  $("following").replaceChildren(html("div", { class: "bar" }, heading, html("div", { class: "controls" }, controls)), trailOf(entity), ...followedNow(entity));
  controls[focused]?.focus({ preventScroll: true });
}
