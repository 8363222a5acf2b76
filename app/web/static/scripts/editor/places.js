// Where in a job's text each of the server's faults lies.

import { isContainer, spanAt } from "../json/spans.js";

const SYNTAX = /^The body is not valid JSON: .* at line (\d+) column (\d+)\./s;
const STATEMENT = /^In statement \d+ \((.*?)(?:\.\.\.)?\)(?:, column (\d+))?: /s;
const FORMULA = /^In the formula, at character (\d+): /;
const WORD = /^[\p{L}\p{N}_]+/u;

/** `{start, end, line}`, or null for a fault that has no place. Lines count from 1. */
export function placeOf(text, { pointer, detail }) {
  const span = pointer ? pointerSpan(text, pointer, detail) : syntaxSpan(text, detail);
  return span && { ...span, line: text.slice(0, span.start).split("\n").length };
}

function syntaxSpan(text, detail) {
  const [, line, column] = SYNTAX.exec(detail) ?? [];
  if (!line || !text.trim()) return null;
  const lines = text.split("\n", Number(line));
  const lastLine = lines.pop();
  const before = new TextEncoder().encode(lastLine).slice(0, Math.max(0, column - 1)); // The parser counts bytes.
  const offset = lines.reduce((sum, each) => sum + each.length + 1, new TextDecoder().decode(before).length);
  const start = text.slice(0, offset + 1).trimEnd().length - 1; // A blank cannot be seen to be marked.
  return wordAt(text, Math.max(0, start));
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
