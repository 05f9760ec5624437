// Finds the traces that hold all the words of a query.

const TRACES_PER_IDLE_TURN = 200;

function searchText(trace) {
  if (trace.searchText === undefined) {
    const parts = [traceName(trace), trace.source];
    for (const finding of trace.findings) {
      parts.push(failure(finding), finding.message, finding.argument, finding.policy);
      for (const { text, values = [] } of finding.evidence ?? []) {
        parts.push(text, ...values.map(({ name, value }) => `${name} = ${value}`));
      }
    }
    for (const step of timelineOf(trace)?.steps ?? []) parts.push(step.text, step.arguments, step.result);
    trace.searchText = parts.join("\n").toLowerCase();
  }
  return trace.searchText;
}

function isNamedBy(query, trace) {
  const wanted = query.trim().toLowerCase();
  return wanted !== "" && [trace.id, traceName(trace)].some((name) => name.toLowerCase() === wanted);
}

// The trace that the query names comes first, then those with a word of it in their id.
function search(query, candidates) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return candidates;
  const rank = (trace) => {
    const id = trace.id.toLowerCase();
    const tests = [isNamedBy(query, trace), words.includes(id), words.some((word) => id.includes(word))];
    return [...tests, true].indexOf(true);
  };
  const found = candidates.filter((trace) => words.every((word) => searchText(trace).includes(word)));
  return Object.values(Object.groupBy(found, rank)).flat();
}

// Reads the conversations while the page is idle, so that the first search need not.
function prepareSearch(start = 0) {
  const end = start + TRACES_PER_IDLE_TURN;
  traces.slice(start, end).forEach(searchText);
  if (end < traces.length) setTimeout(prepareSearch, 0, end);
}
