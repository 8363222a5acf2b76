// Where in a job's text each fault lies.

import { isContainer, spanAt } from "../json/spans.js";

const STATEMENT = /^In statement \d+ \((.*?)(?:\.\.\.)?\)(?:, column (\d+))?: /s;
const FORMULA = /^In the formula, at character (\d+): /;
const WORD = /^[\p{L}\p{N}_]+/u;

/** `{start, end, line}`, or null for a fault that has no place. Lines count from 1. */
export function placeOf(text, { pointer, detail, span: known }) {
  const span = pointer ? pointerSpan(text, pointer, detail) : known;
  return !span ? null : { ...span, line: text.slice(0, span.start).split("\n").length };
}

function pointerSpan(text, pointer, detail) {
  const span = spanAt(text, pointer);
  if (isContainer(text, span)) return { start: span.keyStart ?? span.start, end: span.keyEnd ?? span.start + 1 };
  return spanInString(text, span, detail) ?? { start: span.keyStart ?? span.start, end: span.end };
}

/** Within a string of statements or a formula, the word that `detail` points to, or else the whole statement. */
function spanInString(text, span, detail) {
  if (text[span.start] !== '"') return null;
  const written = text.slice(span.start + 1, span.end - 1).match(/\\u.{4}|\\.|./gs) ?? [];
  const offset = (index) => span.start + 1 + written.slice(0, index).join("").length;
  const [, character] = FORMULA.exec(detail) ?? [];
  if (character) return wordAt(text, offset(character - 1));

  const [, excerpt, column] = STATEMENT.exec(detail) ?? [];
  const statement = excerpt && findStatement(JSON.parse(text.slice(span.start, span.end)), excerpt);
  if (!statement) return null;
  const [start, end] = statement;
  return column ? wordAt(text, offset(start + (column - 1))) : { start: offset(start), end: offset(end) };
}

/** The `[start, end]` of what the server quotes, in which it has made each run of blanks one space. */
function findStatement(statements, excerpt) {
  const pattern = excerpt.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll(" ", "\\s+");
  return new RegExp(`(?:^|[;\\n\\r])\\s*(${pattern})`, "d").exec(statements)?.indices[1];
}

function wordAt(text, start) {
  return { start, end: start + (WORD.exec(text.slice(start, start + 200))?.[0].length ?? 1) };
}
