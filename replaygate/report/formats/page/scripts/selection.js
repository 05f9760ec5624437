// What the reader has chosen: a search, filters, one trace, and one of its findings.

// Each filter's name in the address and the page, and the field of a finding that it tests.
const FILTERS = { status: "status", check: "code", rule: "rule", tool: "tool" };

function matcher(filters) {
  const tests = Object.entries(FILTERS).filter(([name]) => filters[name]);
  return (finding) => tests.every(([name, field]) => finding[field] === filters[name]);
}

// The matching findings of a trace, in the order of its conversation.
function matchesIn(trace, filters) {
  return trace.findings.filter(matcher(filters)).sort((a, b) => (a.call ?? 0) - (b.call ?? 0));
}

// `trace` and `finding` are kept if they match. Otherwise the first that do take their place.
function select(filters, trace, finding) {
  const matches = matcher(filters);
  const shown = search(filters.search ?? "", traces.filter((each) => allFindings(each).some(matches)));
  return withTrace({ filters, shown }, shown.includes(trace) ? trace : shown[0], finding);
}

function withTrace({ filters, shown }, trace, finding) {
  const matching = trace ? matchesIn(trace, filters) : [];
  const kept = matching.includes(finding) ? finding : (matching.find(fails) ?? matching[0]);
  return { filters, shown, trace, finding: kept };
}

function withFilter({ filters, trace, finding }, name, value) {
  const changed = select({ ...filters, [name]: value }, trace, finding);
  const [first] = changed.shown;
  return name === "search" && first && isNamedBy(value, first) ? withTrace(changed, first) : changed;
}

function withTraceMoved(selection, distance) {
  const { shown, trace } = selection;
  return withTrace(selection, shown[Math.max(Math.min(shown.indexOf(trace) + distance, shown.length - 1), 0)]);
}

function matchingFindings({ filters, shown }) {
  return shown.flatMap((trace) => matchesIn(trace, filters).map((finding) => ({ trace, finding })));
}

// It goes on into the next trace, and from the last finding to the first.
function withFindingMoved(selection, distance) {
  const all = matchingFindings(selection);
  const position = all.findIndex(({ finding }) => finding === selection.finding);
  const next = all.at((position + distance) % all.length);
  return next ? withTrace(selection, next.trace, next.finding) : selection;
}
