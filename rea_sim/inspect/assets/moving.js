// The keys, buttons and clicks that select another record.

const select = (position, isStep) => go({ at: clamp(position, 0, steps.length - 1), atRecord: true }, isStep);
const isWrite = (position) => has(position, "write", "unmodelled");
const isFailure = (position) => has(position, "failed");
const isFollowed = (position) => view.followed?.positions.includes(position);
const jump = (direction) => () => select(view.at + direction * Math.ceil(view.count / 4), true);

// A key that is held down makes one run of steps.
const seek = (direction, wanted) => (event) => {
  for (let distance = 1; distance <= steps.length; distance++) {
    const position = (view.at + direction * distance + steps.length) % steps.length;
    if (wanted(position)) return select(position, Boolean(event?.repeat));
  }
};

const KEYS = new Map(Object.entries({
  ArrowLeft: () => select(view.at - 1, true),
  ArrowRight: () => select(view.at + 1, true),
  "[": jump(-1),
  "]": jump(1),
  w: seek(1, isWrite),
  W: seek(-1, isWrite),
  f: seek(1, isFailure),
  F: seek(-1, isFailure),
  e: seek(1, isFollowed),
  E: seek(-1, isFollowed),
  Escape: () => go({ followed: undefined }),
  "+": () => zoom(0.5),
  "=": () => zoom(0.5),
  "-": () => zoom(2),
}));

// Elsewhere these scroll, which a long page cannot do without.
const TIMELINE_KEYS = new Map(Object.entries({
  PageUp: jump(-1),
  PageDown: jump(1),
  Home: () => select(0),
  End: () => select(steps.length - 1),
}));

function pressed(event) {
  const action = KEYS.get(event.key) ?? (event.target === $("timeline") && TIMELINE_KEYS.get(event.key));
  if (!action || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input")) return;
  event.preventDefault();
  action(event);
}

function submitted(event) {
  event.preventDefault();
  const position = positions.get(Number.parseInt($("ordinal").value, 10));
  if (position === undefined) {
    $("ordinal").setCustomValidity("There is no such record.");
    return $("ordinal").reportValidity();
  }
  select(position);
  $("timeline").focus({ preventScroll: true });
}

function clicked(event) {
  const position = pointed(event);
  if (position !== undefined) select(position);
  $("timeline").focus({ preventScroll: true });
}

function wheeled(event) {
  if (whole() || Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
  event.preventDefault();
  view.start += event.deltaX / layout().pitch;
  drawTimeline();
}

function listen() {
  document.addEventListener("keydown", pressed);
  document.querySelectorAll("[data-key]").forEach((node) => node.addEventListener("click", KEYS.get(node.dataset.key)));
  $("timeline").addEventListener("click", clicked);
  $("timeline").addEventListener("wheel", wheeled);
  $("go").addEventListener("submit", submitted);
  $("ordinal").addEventListener("input", () => $("ordinal").setCustomValidity(""));
  $("collection").addEventListener("change", drawEntities);
  $("search").addEventListener("input", drawEntities);
  addEventListener("popstate", restore);
  addEventListener("resize", drawTimeline);
}
