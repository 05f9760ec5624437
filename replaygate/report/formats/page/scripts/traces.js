// Reads the traces that the page embeds.

const linesOf = (id) => byId(id).textContent.split("\n").filter(Boolean);
const fails = (finding) => finding.status === "new";
const failure = (finding) => (finding.subject ? `${finding.code}:${finding.subject}` : finding.code);
const traceName = ({ id, trial }) => `${id || "(no id)"}${trial ? ` (trial ${trial})` : ""}`;

// Past a trace's limit, one entry with a `count` stands for all the findings of its kind.
const allFindings = (trace) => [...trace.findings, ...(trace.unlisted ?? [])];
const countOf = (findings) => findings.reduce((sum, finding) => sum + (finding.count ?? 1), 0);

function readTraces() {
  const seen = new Map();
  const read = linesOf("trace-lines").map((line) => {
    const trace = { id: "", trial: "", ...JSON.parse(line) };
    // Without a baseline, several traces may have one id and trial.
    const earlier = seen.get(traceName(trace)) ?? 0;
    seen.set(traceName(trace), earlier + 1);
    return { ...trace, repeat: earlier ? String(earlier) : "" };
  });
  // Failing traces come first; each half keeps the input's order.
  return read.sort((a, b) => fails(b.findings[0]) - fails(a.findings[0]));
}

const traces = readTraces();

// Each line is a trace's number and then its JSON, which is parsed only when it is needed.
const timelines = new Map(linesOf("timeline-lines").map((line) => [parseInt(line, 10), line]));

function timelineOf(trace) {
  const line = timelines.get(trace.number);
  return line && JSON.parse(line.slice(line.indexOf(" ")));
}
