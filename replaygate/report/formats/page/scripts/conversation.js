// Draws a trace's steps, with each finding beside its call.

const FOLD_AT = 320;
const FOLD_AT_LINES = 6;

const isAt = (finding, step) => Boolean(step.number) && finding.call === step.number;
const isWithin = (path, outer) => path === outer || [".", "["].some((next) => path.startsWith(outer + next));

// What a finding cites is shown whole. Other long text is folded.
function prose(text, isCited, values, shown = text) {
  const whole = element("p", "text", withValuesMarked(shown, values));
  if (isCited || (text.length <= FOLD_AT && text.split("\n").length <= FOLD_AT_LINES)) return whole;
  const start = element("span", "", `${text.slice(0, FOLD_AT / 2)}…`);
  return element("details", "", element("summary", "", start), whole);
}

function argumentRow([path, value, status], findings, values) {
  const decided = values.find(({ name }) => isWithin(`args.${path}`, name));
  const shown = decided ? markedValue(value, decided.words) : status ? withThingMarked(value, findings) : value;
  return element(
    "div",
    status ? `argument offending ${toneOf(status)}` : "argument",
    element("dt", "", status && element("span", "unseen", "Offending argument: "), path),
    element("dd", "", shown),
  );
}

function callBox(step, findings, values, isCited) {
  const rows = (step.arguments ?? []).map((argument) => argumentRow(argument, findings, values));
  const consent = step.consent && element("span", "badge plain", step.consent.replaceAll("_", " "));
  const failed = step.failed && element("span", "badge failing", "call failed");
  const ofResult = values.filter(({ name }) => isWithin(name, "result"));
  const result = step.result && prose(step.result, isCited || ofResult.length > 0, ofResult, laidOut(step.result));
  return [
    element("h4", "", element("code", "", step.text), consent, failed),
    rows.length > 0 && element("dl", "", rows),
    result && element("div", "result", element("b", "", step.failed ? "Error" : "Result"), result),
  ];
}

function citation(finding, trace) {
  const label = `${finding.rule ?? finding.code}${finding.call ? ` at call ${finding.call}` : ""}`;
  return element("p", "citation", "Evidence for ", button("link", label, () => jumpTo(cardOf(trace, finding))));
}

function valuesAt(step, trace) {
  const evidence = (step.citedBy ?? []).flatMap((index) => trace.findings[index].evidence);
  return evidence.flatMap((each) => each.values ?? []).filter((value) => value.step === step.index);
}

function stepRow(step, trace, steps) {
  if (step.kind === "gap") return element("li", "step gap", element("span", "who"), step.text);
  const findings = trace.findings.filter((finding) => isAt(finding, step));
  const citing = (step.citedBy ?? []).map((index) => trace.findings[index]).filter((each) => !isAt(each, step));
  const values = valuesAt(step, trace);
  const isCited = citing.length > 0;
  const isCall = step.kind === "call";
  const box = isCall ? callBox(step, findings, values, isCited) : prose(step.text ?? "", isCited, values);
  const state = findings.length > 0 ? toneOf(findings[0].status) : isCited ? "cited" : "";
  const row = element(
    "li",
    `step ${step.kind} ${state}`,
    element("span", "who", stepName(step)),
    element("div", "box", box),
    element(
      "div",
      "beside",
      findings.map((finding) => findingCard(finding, trace, steps)),
      citing.map((finding) => citation(finding, trace)),
    ),
  );
  return Object.assign(row, { id: `step-${step.index}` });
}

function conversation(trace, timeline) {
  const steps = timeline?.steps ?? [];
  const loose = trace.findings.filter((finding) => !steps.some((step) => isAt(finding, step)));
  const notes = [...(trace.notes ?? [])];
  if (trace.absent) notes.push("This trace is not in the run, so it has no conversation.");
  else if (!timeline) notes.push("Left out for size: the conversation. replaygate explain shows it.");
  return element(
    "div",
    "",
    loose.length > 0 && element("div", "loose", loose.map((finding) => findingCard(finding, trace, steps))),
    steps.length > 0 && element("ol", "timeline", steps.map((step) => stepRow(step, trace, steps))),
    notes.map((note) => element("p", "empty", note)),
  );
}
