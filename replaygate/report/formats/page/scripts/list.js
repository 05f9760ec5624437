// The list of traces. Only the rows in view exist, so its length costs nothing.

const ROW_HEIGHT = 70;
const SPARE_ROWS = 6;
const list = byId("list");
const rowsInView = () => Math.ceil(list.clientHeight / ROW_HEIGHT);

function listRow(trace, index) {
  const matching = allFindings(trace).filter(matcher(current.filters));
  const names = [...new Set(matching.map((each) => each.rule ?? each.code))];
  const row = element(
    "div",
    "row",
    element("b", "", traceName(trace)),
    element("code", "", names.join(", ")),
    element("span", "badges", statusBadges(trace)),
  );
  Object.assign(row, { id: `row-${index}`, role: "option", title: `${traceName(trace)}\n${names.join("\n")}` });
  Object.assign(row, { ariaSelected: trace === current.trace, ariaPosInSet: index + 1 });
  row.ariaSetSize = current.shown.length;
  Object.assign(row.style, { top: `${index * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` });
  row.onclick = () => {
    go(withTrace(current, trace));
    bringPaneIntoView();
  };
  return row;
}

function drawRows() {
  const first = Math.max(Math.floor(list.scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
  const drawn = current.shown.slice(first, first + rowsInView() + 2 * SPARE_ROWS);
  byId("rows").replaceChildren(...drawn.map((trace, offset) => listRow(trace, first + offset)));
  const chosen = list.querySelector('[aria-selected="true"]');
  if (chosen) list.setAttribute("aria-activedescendant", chosen.id);
  else list.removeAttribute("aria-activedescendant");
}

function drawList({ shown, trace }) {
  byId("rows").style.height = `${shown.length * ROW_HEIGHT}px`;
  const top = Math.max(shown.indexOf(trace), 0) * ROW_HEIGHT;
  list.scrollTop = Math.min(Math.max(list.scrollTop, top + ROW_HEIGHT - list.clientHeight), top);
  drawRows();
}
