// What is selected, and its place in the address and the history, so that Back and a shared link both restore it.

const view = {
  at: 0, // The position of the selected record.
  followed: undefined, // An entity.
  tab: "verdicts",
  atRecord: false, // Whether a narrow page shows the record, and not the tab.
  start: 0,
  count: steps.length <= 260 ? steps.length : 160,
};

function address({ at, followed, tab, atRecord }) {
  const named = new URLSearchParams({ ...(followed && { entity: followed.path }), ...(!atRecord && { tab }) });
  return [`#${steps[at].ordinal}`, `${named}`.replaceAll("%2F", "/")].filter(Boolean).join("&");
}

function addressed() {
  const [ordinal, ...rest] = location.hash.slice(1).split("&"), named = new URLSearchParams(rest.join("&"));
  const at = /^\d+$/.test(ordinal) ? positions.get(+ordinal) : undefined, tab = named.get("tab") ?? history.state?.tab;
  return {
    at: at ?? view.at,
    followed: entities.find((entity) => entity.path === named.get("entity")),
    tab: TABS.has(tab) ? tab : view.tab,
    atRecord: at !== undefined && !named.has("tab"),
  };
}

// Browsers limit how often a page may change its address, so a run of steps is written only once it pauses.
const trail = { timer: undefined, inRun: false };
const rewrite = () => history.replaceState({ tab: view.tab }, "", address(view));

function dropRun() {
  clearTimeout(trail.timer);
  Object.assign(trail, { timer: undefined, inRun: false });
}

// Changes the view. Each change is one entry of the history, but for a run of steps, which is one in all.
function go(change, isStep = false) {
  const continues = isStep && trail.inRun, before = address(view);
  if (trail.timer !== undefined && !continues) rewrite();
  dropRun();
  Object.assign(view, change);
  const moved = address(view) !== before;
  if (continues) trail.timer = setTimeout(rewrite, 300);
  else if (moved) history.pushState({ tab: view.tab }, "", address(view));
  trail.inRun = continues || (isStep && moved);
  draw();
}

// A link that changes the view, and then calls `arrived`. Its address is for opening it in another window.
function link(change, label, arrived, attributes = {}, make = html) {
  const node = make("a", { href: address({ ...view, ...change }), ...attributes }, label);
  node.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(change);
    arrived();
  });
  return node;
}

// Brings a node's top into view, unless it is there.
function reveal(node) {
  const { top } = node.getBoundingClientRect();
  if (top < 0 || top > innerHeight - 120) node.scrollIntoView();
}

const revealRecord = () => reveal($("selection"));
const recordLink = (at, attributes) => link({ at, atRecord: true }, `${steps[at].ordinal}`, revealRecord, attributes);
