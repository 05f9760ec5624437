// The panels that stay above the conversation: the trace's commands, and its comparison with the baseline.

// A panel stays as the reader left it, from trace to trace.
const openPanels = new Map();

function panel(name, title, ...content) {
  const summary = element("summary", "", title);
  const details = element("details", `panel ${name}`, summary, element("div", "", content));
  details.open = openPanels.get(name) ?? !isNarrow();
  summary.onclick = () => void openPanels.set(name, !details.open);
  return details;
}

async function copy(code, control) {
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
    control.textContent = "Copied";
  } catch {
    control.textContent = "Selected";
  }
}

function commandRow(kind, purpose, command) {
  const code = element("code", "", command);
  const control = button("", "Copy", () => copy(code, control));
  return element("div", `command ${kind}`, element("span", "", purpose), code, control);
}

function commandsPanel({ rerun, blame }) {
  const blameRow = blame && commandRow("blame", "Find the edit", blame);
  return rerun && panel("commands", "Commands", commandRow("rerun", "Rerun", rerun), blameRow);
}

function scrollToFirstChange(frame) {
  const change = frame.querySelector("ins, del");
  if (change) frame.scrollTop = change.offsetTop - frame.clientHeight / 4;
}

function comparisonPanel({ trial, changes = [], approvals = [] }) {
  const line = (text) => element({ "+": "ins", "-": "del" }[text[0]] ?? "span", "", text);
  const details = panel(
    "comparison",
    `From the baseline${trial ? `'s trial ${trial}` : ""} (-) to now (+)`,
    approvals.length > 0 && element("div", "changes approvals", approvals.map(line)),
    changes.length > 0 && element("div", "changes calls", changes.map(line)),
    changes.length === 0 && element("p", "aside", "The calls are the same."),
  );
  details.ontoggle = () => scrollToFirstChange(details.lastChild);
  return details;
}
