// Draws one finding, with links to the steps that it cites.

const cardOf = (trace, finding) => byId(`finding-${trace.findings.indexOf(finding)}`);
const stepName = (step) => (step.kind !== "call" ? step.kind : step.number ? `call ${step.number}` : "earlier");

// A finding needs no link to the call that it stands beside.
function stepLink(index, finding, steps) {
  const step = steps.find((each) => index !== undefined && each.index === index);
  if (!step || isAt(finding, step)) return null;
  const other = step.kind === "call" ? "the earlier call" : `the ${step.kind}'s message`;
  const label = step.number ? stepName(step) : other;
  return [" ", button("link", `Show ${label}`, () => jumpTo(byId(`step-${index}`)))];
}

// Values from one step share a link.
function valueGroups(values, finding, steps) {
  return [...Map.groupBy(values, (each) => each.step)].map(([step, group]) =>
    element(
      "div",
      "values",
      group.map(({ name, value, words }) => element("code", "", `${name} = `, markedValue(value, words))),
      stepLink(step, finding, steps),
    ),
  );
}

function evidenceLines({ text, step, values = [] }, finding, steps) {
  const isLinkedBelow = values.some((each) => each.step === step);
  return [
    element("p", "aside", element("b", "", "Why "), text, !isLinkedBelow && stepLink(step, finding, steps)),
    valueGroups(values, finding, steps),
  ];
}

function findingCard(finding, trace, steps) {
  const [place, setting] = finding.policy ?? [];
  const name = element("code", "", finding.code, finding.subject && [":", element("wbr"), finding.subject]);
  const card = element(
    "div",
    `finding ${toneOf(finding.status)}`,
    element("h4", "", statusBadge(finding.status), name),
    element("p", "", finding.message),
    !fails(finding) && element("p", "aside meaning", element("b", "", "Passes "), MEANINGS.get(finding.status)),
    (finding.evidence ?? []).map((evidence) => evidenceLines(evidence, finding, steps)),
    place && element("div", "setting", element("span", "", place), element("code", "", setting)),
    element("p", "aside", element("b", "", "Fix "), finding.remedy),
  );
  return Object.assign(card, { id: `finding-${trace.findings.indexOf(finding)}` });
}
