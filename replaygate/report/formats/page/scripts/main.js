// Starts the page. Every change goes through `draw`, so the controls always show what is applied.

let current;

function draw(selection) {
  const previous = current;
  current = selection;
  drawFilters(selection);
  drawList(selection);
  drawPane(selection, previous);
}

function go(selection, gesture) {
  draw(selection);
  writeAddress(selection, gesture);
}

function showFixed() {
  byId("fixed").open = true;
  byId("fixed").scrollIntoView({ block: "nearest" });
}

function startBrowser() {
  byId("skip").onclick = () => list.focus();
  byId("to-summary").onclick = () => scrollTo(0, 0);
  byId("to-list").onclick = () => byId("browser").scrollIntoView();
  byId("previous").onclick = () => moveFinding(-1);
  byId("next").onclick = () => moveFinding(1);
  list.onscroll = window.onresize = drawRows;
  document.onkeydown = onKey;
  window.onpopstate = () => draw(readAddress());
  draw(readAddress());
  // On a phone the summary alone fills several screens, so a bar at the top keeps the outcome in view.
  const hasFailed = document.documentElement.dataset.outcome === "FAILED";
  if (location.hash || (isNarrow() && hasFailed)) bringPaneIntoView();
  setTimeout(prepareSearch, 200);
}

byId("theme").onclick = switchTheme;
byId("show-fixed")?.addEventListener("click", showFixed);
for (const id of ["skip", "bar", "browser"]) byId(id).hidden = traces.length === 0;
setUpFilters();
if (traces.length > 0) startBrowser();
