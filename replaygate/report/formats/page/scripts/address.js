// Keeps the selection in the address, and in the browser's history.

const FILTER_FIELDS = ["search", ...Object.keys(FILTERS)];
const TRACE_FIELDS = ["id", "trial", "repeat"];

function addressOf(selection) {
  const { filters, trace, finding } = selection;
  const fields = [
    ...TRACE_FIELDS.map((name) => [name, trace?.[name]]),
    ["finding", finding !== withTrace(selection, trace).finding && trace.findings.indexOf(finding) + 1],
    ...FILTER_FIELDS.map((name) => [name, filters[name]]),
  ];
  return `#${new URLSearchParams(fields.filter(([, value]) => value))}`;
}

// An address may come from another report. If this one lacks its trace, `missing` names it.
function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const read = (names) => Object.fromEntries(names.map((name) => [name, fields.get(name) ?? ""]));
  const [filters, wanted] = [read(FILTER_FIELDS), read(TRACE_FIELDS)];
  if (!TRACE_FIELDS.some((name) => fields.has(name))) return select(filters);
  if (wanted.trial === "0") wanted.trial = "";
  const trace = traces.find((each) => TRACE_FIELDS.every((name) => each[name] === wanted[name]));
  if (!trace) return { ...withTrace(select(filters)), missing: traceName(wanted) };
  const finding = trace.findings[fields.get("finding") - 1];
  const filtered = select(filters, trace, finding);
  return filtered.trace === trace ? filtered : select({}, trace, finding);
}

// A run of one `gesture`, such as typing a word, is one entry in the history.
function writeAddress(selection, gesture) {
  const address = addressOf(selection);
  if (address === (location.hash || "#")) return;
  if (gesture && history.state === gesture) history.replaceState(gesture, "", address);
  else history.pushState(gesture ?? null, "", address);
}
