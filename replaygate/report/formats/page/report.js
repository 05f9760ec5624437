// The filters and the list. Only the rows in view exist, so the list's length costs nothing.

const ROW_HEIGHT = 54;
const SPARE_ROWS = 6;
const byId = (id) => document.getElementById(id);
const [list, rows, view, search] = ["list", "rows", "trace", "search"].map(byId);
const filters = { status: byId("status"), code: byId("check"), tool: byId("tool") };
const chartButtons = [...document.querySelectorAll("#chart button")];

// Failing traces come first; each half keeps the input's order.
const traces = linesOf("trace-lines").map((line) => JSON.parse(line));
traces.sort((a, b) => fails(b.findings[0]) - fails(a.findings[0]));
let shown = [];
let chosen = 0;

function searchText(trace) {
  if (trace.searchText === undefined) {
    const parts = [trace.name, trace.source];
    for (const finding of trace.findings) {
      parts.push(failure(finding), finding.message, finding.argument, finding.evidence, finding.policy);
    }
    for (const step of timelineOf(trace)?.steps ?? []) parts.push(step.text, step.arguments, step.result);
    trace.searchText = parts.join("\n").toLowerCase();
  }
  return trace.searchText;
}

function applyFilters() {
  const wanted = Object.entries(filters).map(([field, select]) => [field, select.value]);
  const matches = (finding) => wanted.every(([field, value]) => !value || finding[field] === value);
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const previous = shown[chosen];
  shown = traces.filter(
    (trace) => trace.findings.some(matches) && words.every((word) => searchText(trace).includes(word)),
  );
  byId("count").textContent = `${shown.length.toLocaleString("en")} of ${traces.length.toLocaleString("en")}`;
  for (const button of chartButtons) button.ariaPressed = button.value === filters.code.value;
  rows.style.height = `${shown.length * ROW_HEIGHT}px`;
  choose(shown.indexOf(previous));
}

function listRow(trace, index) {
  const [first] = trace.findings;
  const names = [...new Set(trace.findings.map(failure))];
  const alike = trace.findings.filter((finding) => finding.status === first.status).length;
  const row = element(
    "div",
    `row ${tone(fails(first))}`,
    element("b", "", trace.name ?? "(no id)"),
    badge(alike > 1 ? `${alike} ${first.status}` : first.status, tone(fails(first))),
    element("code", "", names.join(", ")),
  );
  Object.assign(row, { id: `row-${index}`, role: "option", ariaSelected: index === chosen });
  Object.assign(row, { ariaPosInSet: index + 1, ariaSetSize: shown.length, onclick: () => pick(index) });
  Object.assign(row.style, { top: `${index * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` });
  return row;
}

function drawRows() {
  const first = Math.max(Math.floor(list.scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
  const count = Math.ceil(list.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
  rows.replaceChildren(...shown.slice(first, first + count).map((trace, i) => listRow(trace, first + i)));
  if (byId(`row-${chosen}`)) list.setAttribute("aria-activedescendant", `row-${chosen}`);
  else list.removeAttribute("aria-activedescendant");
}

function choose(index) {
  chosen = Math.max(Math.min(index, shown.length - 1), 0);
  const top = chosen * ROW_HEIGHT;
  list.scrollTop = Math.min(Math.max(list.scrollTop, top + ROW_HEIGHT - list.clientHeight), top);
  drawRows();
  const trace = shown[chosen];
  view.replaceChildren(trace ? traceView(trace) : element("p", "empty", "No trace matches."));
  revealFinding();
}

// In a long conversation the finding matters more than the beginning.
function revealFinding() {
  view.scrollTop = 0;
  const finding = view.querySelector(".finding.failing") ?? view.querySelector(".finding");
  const step = finding?.closest(".step");
  if (!step) return;
  const below = step.getBoundingClientRect().top - view.getBoundingClientRect().top;
  if (below > view.clientHeight * 0.75) view.scrollTop = below - view.clientHeight / 3;
}

function pick(index) {
  choose(index);
  if (shown[chosen]) history.replaceState(null, "", `#trace-${shown[chosen].number}`);
}

function followLink() {
  const trace = traces.find((each) => location.hash === `#trace-${each.number}`);
  if (!trace) return;
  if (!shown.includes(trace)) {
    for (const control of [search, ...Object.values(filters)]) control.value = "";
    applyFilters();
  }
  choose(shown.indexOf(trace));
  list.focus();
}

function listKey(event) {
  const page = Math.floor(list.clientHeight / ROW_HEIGHT);
  const moves = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };
  if (event.key === "Enter") view.focus();
  else if (event.key in moves) pick(chosen + moves[event.key]);
  else return;
  event.preventDefault();
}

function pageKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === search) {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    list.focus();
  } else if (event.target.matches("select")) return;
  else if (event.key === "/") search.focus();
  else if (event.key === "Escape") list.focus();
  else if (event.key === "j" || event.key === "k") {
    pick(chosen + (event.key === "j" ? 1 : -1));
    list.focus();
  } else return;
  event.preventDefault();
}

function fillFilters() {
  const findings = traces.flatMap((trace) => trace.findings);
  for (const [field, select] of Object.entries(filters)) {
    const values = new Set(findings.map((finding) => finding[field]).filter(Boolean));
    for (const value of [...values].sort()) select.add(new Option(value, value));
    select.onchange = applyFilters;
  }
  for (const button of chartButtons) {
    button.disabled = !findings.some((finding) => finding.code === button.value);
    button.onclick = () => {
      filters.code.value = filters.code.value === button.value ? "" : button.value;
      applyFilters();
    };
  }
}

// Reads the conversations while the page is idle, so that the first search need not.
function prepareSearch(start) {
  traces.slice(start, start + 200).forEach(searchText);
  if (start + 200 < traces.length) setTimeout(prepareSearch, 0, start + 200);
}

function switchTheme() {
  const root = document.documentElement;
  const current = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = current === "dark" ? "light" : "dark";
}

async function copyCommand({ target }) {
  const command = target.previousElementSibling;
  getSelection().selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent);
    target.textContent = "Copied";
  } catch {
    target.textContent = "Selected";
  }
}

byId("theme").onclick = switchTheme;
byId("copy")?.addEventListener("click", copyCommand);
byId("skip").hidden = byId("browser").hidden = traces.length === 0;
fillFilters();
if (traces.length > 0) {
  byId("skip").onclick = () => list.focus();
  search.oninput = applyFilters;
  list.onscroll = window.onresize = drawRows;
  list.onkeydown = listKey;
  document.onkeydown = pageKey;
  window.onhashchange = followLink;
  applyFilters();
  followLink();
  setTimeout(prepareSearch, 200, 0);
}
