// The search box and the filters, with the buttons of the summary that set them.

const filterButtons = [...document.querySelectorAll("button[data-filter]")];

function setUpFilters() {
  const findings = traces.flatMap(allFindings);
  for (const [name, field] of Object.entries(FILTERS)) {
    const control = byId(name);
    const groups = Map.groupBy(findings.filter((each) => each[field]), (each) => each[field]);
    for (const value of [...groups.keys()].sort()) {
      control.add(new Option(`${value} (${counted(countOf(groups.get(value)), "finding")})`, value));
    }
    control.onchange = () => go(withFilter(current, name, control.value));
    for (const each of filterButtons) if (each.dataset.filter === name) each.disabled = !groups.has(each.value);
  }
  for (const each of filterButtons) each.onclick = () => showOnly(each);
  byId("search").oninput = ({ target }) => go(withFilter(current, "search", target.value), "typing");
}

// Other filters are dropped, so that the list has the count that the summary gives.
function showOnly({ dataset, value, ariaPressed }) {
  go(select(ariaPressed === "true" ? {} : { [dataset.filter]: value }));
  if (ariaPressed !== "true") bringPaneIntoView();
}

function drawFilters({ filters, shown }) {
  for (const name of Object.keys(FILTERS)) {
    const [control, value] = [byId(name), filters[name] ?? ""];
    // A value from another report's address must show, or it could not be cleared.
    if (![...control.options].some((option) => option.value === value)) control.add(new Option(value, value));
    control.value = value;
    control.hidden = control.length === 1;
  }
  if (byId("search").value !== (filters.search ?? "")) byId("search").value = filters.search ?? "";
  for (const each of filterButtons) each.ariaPressed = each.value === filters[each.dataset.filter];
  const findings = countOf(shown.flatMap(allFindings).filter(matcher(filters)));
  byId("count").textContent = `${counted(findings, "finding")} in ${counted(shown.length, "trace")}`;
}
