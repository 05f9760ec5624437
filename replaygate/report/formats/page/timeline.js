"use strict";
// Draws one trace. Its text only ever becomes text nodes.

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat().filter(Boolean));
  return node;
}

const fails = (finding) => finding.status === "new";
const tone = (failing) => (failing ? "failing" : "accepted");
const failure = (finding) => (finding.subject ? `${finding.code}:${finding.subject}` : finding.code);
const badge = (text, kind) => element("span", `badge ${kind}`, text);

const linesOf = (id) => document.getElementById(id).textContent.split("\n").filter(Boolean);

// Each line is a trace's number and then its JSON, which is parsed only when it is needed.
const timelines = new Map(linesOf("timeline-lines").map((line) => [parseInt(line, 10), line]));

function timelineOf(trace) {
  const line = timelines.get(trace.number);
  return line && JSON.parse(line.slice(line.indexOf(" ")));
}

function findingCard(finding) {
  const [place, setting] = finding.policy ?? [];
  const name = element("code", "", finding.code, finding.subject && [":", element("wbr"), finding.subject]);
  return element(
    "div",
    `finding ${tone(fails(finding))}`,
    element("h4", "", badge(finding.status, tone(fails(finding))), name),
    element("p", "", finding.message),
    (finding.evidence ?? []).map((text) => element("p", "aside", element("b", "", "Why "), text)),
    place && element("div", "setting", element("span", "", place), element("code", "", setting)),
    element("p", "aside", element("b", "", "Fix "), finding.remedy),
  );
}

function marked(value, findings) {
  const thing = findings.map((finding) => finding.thing).find((each) => each && value.includes(each));
  if (!thing) return [value];
  const start = value.indexOf(thing);
  return [value.slice(0, start), element("mark", "", thing), value.slice(start + thing.length)];
}

function argumentRow([path, value, status], findings) {
  if (!status) return element("div", "argument", element("dt", "", path), element("dd", "", value));
  return element(
    "div",
    `argument offending ${tone(status === "new")}`,
    element("dt", "", element("span", "unseen", "Offending argument: "), path),
    element("dd", "", marked(value, findings)),
  );
}

const FOLD_AT = 320;

function prose(text, whole) {
  if (whole || (text.length <= FOLD_AT && text.split("\n").length <= 6)) return element("p", "text", text);
  const start = element("summary", "", element("span", "", `${text.slice(0, FOLD_AT / 2)}…`));
  return element("details", "", start, element("p", "text", text));
}

function callBox(step, findings) {
  const rows = (step.arguments ?? []).map((argument) => argumentRow(argument, findings));
  const consent = step.consent && badge(step.consent.replaceAll("_", " "), "plain");
  return [
    element("h4", "", element("code", "", step.text), consent),
    rows.length > 0 && element("dl", "", rows),
    step.result && element("div", "result", element("b", "", "Result"), prose(step.result, step.citedBy)),
  ];
}

function stepRow(step, trace) {
  if (step.kind === "gap") return element("li", "step gap", element("span", "who"), step.text);
  const findings = trace.findings.filter((finding) => step.number && finding.call === step.number);
  const citations = (step.citedBy ?? []).map((index) => {
    const { call, code } = trace.findings[index];
    const name = element("code", "", code);
    return element("p", "citation", call ? `Evidence for call ${call}: ` : "Evidence: ", name);
  });
  const isCall = step.kind === "call";
  const who = isCall ? (step.number ? `call ${step.number}` : "earlier") : step.kind;
  const state = findings.length ? tone(findings.some(fails)) : step.citedBy ? "cited" : "";
  return element(
    "li",
    `step ${step.kind} ${state}`,
    element("span", "who", who),
    element("div", "box", isCall ? callBox(step, findings) : prose(step.text ?? "", step.citedBy)),
    element("div", "beside", findings.map(findingCard), citations),
  );
}

function changesBlock(changes) {
  const kinds = { "+": "ins", "-": "del" };
  const lines = changes.map((line) => element(kinds[line[0]] ?? "span", "", line));
  return [element("h3", "", "Calls, from the baseline to now"), element("div", "changes", lines)];
}

function traceView(trace) {
  const timeline = timelineOf(trace);
  const steps = timeline?.steps ?? [];
  const drawn = new Set(steps.map((step) => step.number).filter(Boolean));
  const loose = trace.findings.filter((finding) => !drawn.has(finding.call));
  const notes = [...(trace.notes ?? [])];
  if (trace.absent) notes.push("This trace is not in the run, so it has no conversation.");
  else if (!timeline) notes.push(`Left out for size: the conversation. Give ${trace.source} to replaygate explain.`);
  return element(
    "div",
    "",
    element("div", "heading", element("h2", "", trace.name ?? "(no id)"), element("code", "", trace.source)),
    timeline?.changes && changesBlock(timeline.changes),
    loose.length > 0 && element("div", "loose", loose.map(findingCard)),
    steps.length > 0 && [
      element("h3", "", "Conversation"),
      element("ol", "timeline", steps.map((step) => stepRow(step, trace))),
    ],
    notes.map((note) => element("p", "empty", note)),
  );
}
