// Finds values in valid JSON text. A span is `{start, end}`, and a member's also has its `key` and `keyStart`.
//
// Parsing and writing again would round long integers, such as ids used as labels, and reorder keys that are numbers.

export const STRING = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"/;
const TOKEN = new RegExp(`${STRING.source}|[[\\]{}]|[^\\s,:[\\]{}"]+`, "g");

export function rootSpan(text) {
  return { start: text.length - text.trimStart().length, end: text.trimEnd().length };
}

export function isContainer(text, span) {
  return "[{".includes(text[span.start]);
}

/** The members of an object, or the items of an array, whose keys are then their positions. */
export function* children(text, span) {
  if (!isContainer(text, span)) return;
  const tokens = new RegExp(TOKEN);
  tokens.lastIndex = span.start + 1;
  for (let position = 0; ; position++) {
    let token = tokens.exec(text);
    if (!token || token.index >= span.end - 1) return;
    const child = { key: String(position) };
    if (text[span.start] === "{") {
      Object.assign(child, { key: JSON.parse(token[0]), keyStart: token.index, keyEnd: tokens.lastIndex });
      token = tokens.exec(text);
    }
    for (let depth = nesting(token); depth > 0; ) depth += nesting(tokens.exec(text));
    yield { ...child, start: token.index, end: tokens.lastIndex };
  }
}

/** The span that a JSON pointer names or, if that is absent, the nearest around it. */
export function spanAt(text, pointer) {
  let span = rootSpan(text);
  for (const step of pointer.split("/").slice(1)) {
    const child = childAt(text, span, step.replaceAll("~1", "/").replaceAll("~0", "~"));
    if (!child) break;
    span = child;
  }
  return span;
}

export function childAt(text, span, key) {
  for (const child of children(text, span)) if (child.key === key) return child;
  return null;
}

function nesting([token]) {
  return (token === "[" || token === "{") - (token === "]" || token === "}");
}
