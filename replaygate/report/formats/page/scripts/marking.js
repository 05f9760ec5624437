// Lays out a tool's result, and marks in a text the values that a finding cites.

const JSON_STRING_OR_PUNCTUATION = /"(?:[^"\\]|\\.)*"|[{}[\]]|, ?/g;

// Gives each outermost member of JSON on one line a line of its own. It parses nothing, so a result that
// was cut short is laid out too, and every number keeps its digits.
function laidOut(text) {
  if (!/^\[*\{"/.test(text) || text.includes("\n")) return text;
  let depth = 0;
  return text.replace(JSON_STRING_OR_PUNCTUATION, (token) => {
    if (token === "{" || token === "[") return ++depth === 1 ? `${token}\n  ` : token;
    if (token === "}" || token === "]") return depth-- === 1 ? `\n${token}` : token;
    return token.startsWith(",") && depth === 1 ? ",\n  " : token;
  });
}

const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
const lastKey = (name) => name.match(/([^.[\]"']+)["'\]]*$/)?.[1] ?? name;

// The value under its own key is the surest place. Otherwise it is looked for as a whole word.
function placeOf({ name, value }, text) {
  const anySpacing = value.split(/\s*([{}[\],:])\s*/).filter(Boolean).map(literal).join("\\s*");
  const bare = literal(value.replace(/^"(.*)"$/s, "$1").replace(/\\(["\\])/g, "$1"));
  const patterns = [`"${literal(lastKey(name))}"\\s*:\\s*${anySpacing}(?![\\w.])`, anySpacing, bare];
  for (const pattern of patterns.filter(Boolean)) {
    const found = new RegExp(`(?<!\\w)${pattern}(?!\\w)`).exec(text);
    if (found) return [found.index, found.index + found[0].length];
  }
  return null;
}

function withMarks(text, places) {
  const parts = [];
  let done = 0;
  for (const [start, end] of places.filter(Boolean).sort(([a], [b]) => a - b)) {
    if (start < done) continue;
    parts.push(text.slice(done, start), element("mark", "", text.slice(start, end)));
    done = end;
  }
  return [...parts, text.slice(done)];
}

function placesOfWords(words, text) {
  const found = words.filter((word) => text.includes(word));
  return found.map((word) => [text.indexOf(word), text.indexOf(word) + word.length]);
}

// Of a long value, only the words that decided are marked.
function withValuesMarked(text, values) {
  const places = values.flatMap((each) => (each.words ? placesOfWords(each.words, text) : [placeOf(each, text)]));
  return withMarks(text, places);
}

const markedValue = (text, words) => (words ? withMarks(text, placesOfWords(words, text)) : element("mark", "", text));

function withThingMarked(text, findings) {
  const thing = findings.map((finding) => finding.thing).find((each) => each && text.includes(each));
  return withMarks(text, [thing && [text.indexOf(thing), text.indexOf(thing) + thing.length]]);
}
