// The pane that shows the chosen trace, opened at the chosen finding.

const pane = byId("trace");
const reader = byId("conversation");
const MARGIN = 12;

function traceHeading(trace) {
  const outcome = fails(trace.findings[0]) ? "Fails the gate" : "Passes the gate";
  return [
    element("h2", "", traceName(trace)),
    element("span", "badges", element("b", "", `${outcome}:`), statusBadges(trace)),
    element("code", "", trace.source),
  ];
}

function drawTrace({ trace, missing }) {
  const timeline = trace && timelineOf(trace);
  const absence = missing
    ? `This report does not list ${missing}. It has no finding, is not in the run, or was left out for size.`
    : "No trace matches.";
  const panels = [trace && commandsPanel(trace), timeline?.comparison && comparisonPanel(timeline.comparison)];
  byId("title").replaceChildren(...(trace ? traceHeading(trace) : []));
  byId("panels").replaceChildren(...panels.filter(Boolean));
  reader.replaceChildren(trace ? conversation(trace, timeline) : element("p", "empty", absence));
  reader.scrollTop = 0;
}

function drawPane(selection, previous) {
  const { trace, finding } = selection;
  if (!trace || trace !== previous?.trace) drawTrace(selection);
  const all = matchingFindings(selection);
  const position = all.findIndex((each) => each.finding === finding) + 1;
  byId("stepper").hidden = !finding;
  byId("position").textContent = `Finding ${figure(position)} of ${figure(all.length)}`;
  reader.querySelector("[aria-current]")?.removeAttribute("aria-current");
  if (!finding) return;
  cardOf(trace, finding).ariaCurrent = true;
  scrollReaderTo(cardOf(trace, finding));
}

// Shows the start of the target's step too, where both fit.
function scrollReaderTo(target) {
  const [frame, box] = [reader, target].map((node) => node.getBoundingClientRect());
  const stepTop = (target.closest(".step") ?? target).getBoundingClientRect().top;
  const top = box.bottom - stepTop < frame.height - MARGIN ? stepTop : box.top;
  const spare = Math.max(frame.height - (box.bottom - top), 2 * MARGIN);
  if (top < frame.top || box.bottom > frame.bottom) reader.scrollTop += top - frame.top - spare / 2;
}

function jumpTo(target) {
  const mark = target.querySelector(".result mark") ?? target.querySelector(".box mark");
  scrollReaderTo(mark && target.offsetHeight > reader.clientHeight ? mark : target);
  bringPaneIntoView();
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

function bringPaneIntoView() {
  pane.scrollIntoView({ block: "nearest" });
}
