// Shows a finding's status. The summary lists the statuses in order, each with its meaning.

const MEANINGS = new Map(
  [...document.querySelectorAll("[data-status]")].map((row) => [
    row.dataset.status,
    row.querySelector("dd").textContent,
  ]),
);

const toneOf = (status) => ({ new: "failing", warning: "warning" })[status] ?? "accepted";

function statusBadge(status, label = status) {
  return Object.assign(element("span", `badge ${toneOf(status)}`, label), { title: MEANINGS.get(status) });
}

function statusBadges(trace) {
  const byStatus = Map.groupBy(allFindings(trace), (finding) => finding.status);
  return [...MEANINGS.keys()]
    .filter((status) => byStatus.has(status))
    .map((status) => statusBadge(status, `${figure(countOf(byStatus.get(status)))} ${status}`));
}
