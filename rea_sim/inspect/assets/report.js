// Draws the page, and draws it again when the view changes.

const drawn = { at: undefined, followed: undefined };

// The record is left alone while only the tab changes, so that what was opened in it stays open.
function draw() {
  showTab();
  $("ordinal").value = steps[view.at].ordinal;
  $("ordinal").setCustomValidity("");
  drawCursor();
  if (drawn.at === view.at && drawn.followed === view.followed) return;
  Object.assign(drawn, { at: view.at, followed: view.followed });
  drawFollowing();
  drawRecord();
  drawState();
  drawStanding();
  $("selection").scrollTop = 0;
}

function restore() {
  dropRun();
  Object.assign(view, addressed());
  draw();
}

document.title = $("headline").textContent = data.headline[0];
$("facts").append(data.headline[1]);
$("warnings").append(...data.warnings.map((text) => html("p", { class: "warn" }, `Warning: ${text}`)));
$("next-failed").disabled = failures.length === 0;
view.at = failures[0] ?? Math.max(steps.findIndex((_, position) => isWrite(position)), 0);
drawTabs();
drawLegend();
listen();
restore();
rewrite();
