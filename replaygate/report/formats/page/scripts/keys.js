// The keyboard.

function moveTrace(distance) {
  go(withTraceMoved(current, distance), "moving");
  list.focus();
  if (!isNarrow()) bringPaneIntoView();
}

function moveFinding(distance) {
  go(withFindingMoved(current, distance), "stepping");
  bringPaneIntoView();
}

const SEARCH_KEYS = { Enter: () => list.focus(), ArrowDown: () => list.focus() };
const PAGE_KEYS = {
  "/": () => byId("search").focus(),
  Escape: () => list.focus(),
  j: () => moveTrace(1),
  k: () => moveTrace(-1),
  n: () => moveFinding(1),
  p: () => moveFinding(-1),
};
const LIST_KEYS = {
  ...PAGE_KEYS,
  Enter: () => reader.focus(),
  ArrowDown: () => moveTrace(1),
  ArrowUp: () => moveTrace(-1),
  PageDown: () => moveTrace(rowsInView() - 1),
  PageUp: () => moveTrace(1 - rowsInView()),
  End: () => moveTrace(Infinity),
  Home: () => moveTrace(-Infinity),
};

function onKey(event) {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("select")) return;
  const action = (target === byId("search") ? SEARCH_KEYS : target === list ? LIST_KEYS : PAGE_KEYS)[key];
  if (!action) return;
  event.preventDefault();
  action();
}
