// Changes to valid JSON text that leave its values as they were written.

import { childAt, children, isContainer, rootSpan } from "./spans.js";

const WIDTH = 76;

/** Indented for reading. What is short stays on one line, but for statements, and numbers fill their lines. */
export function laidOut(text, span = rootSpan(text), indent = "") {
  if (!isContainer(text, span)) return text.slice(span.start, span.end);
  const [open, close, inner] = [text[span.start], text[span.end - 1], `${indent}  `];
  const members = [...children(text, span)];
  const key = (member) => (open === "{" ? `${text.slice(member.keyStart, member.keyEnd)}: ` : "");
  const parts = members.map((member) => key(member) + laidOut(text, member, inner));
  const line = open + parts.join(", ") + close;
  const isStatements = ["model", "derive"].includes(span.key) && parts.length > 1;
  const fits = indent.length + (span.key?.length ?? 0) + 4 + line.length <= WIDTH && !line.includes("\n");
  if (parts.length === 0 || (fits && indent && !isStatements)) return line;
  const isFlat = open === "[" && !isStatements && !members.some((member) => isContainer(text, member));
  const lines = isFlat ? filled(parts, WIDTH - inner.length) : parts;
  return `${open}\n${inner}${lines.join(`,\n${inner}`)}\n${indent}${close}`;
}

/** An object with `key` set to a number or a truth value. */
export function withMember(text, key, value) {
  const root = rootSpan(text);
  if (children(text, root).next().done) return `{"${key}": ${value}}`;
  const given = childAt(text, root, key);
  if (given) return text.slice(0, given.start) + value + text.slice(given.end);
  return `${text.slice(0, root.end - 1).trimEnd()}, "${key}": ${value}}`;
}

function filled(parts, width) {
  const lines = [parts[0]];
  for (const part of parts.slice(1)) {
    if (lines.at(-1).length + part.length + 3 > width) lines.push(part);
    else lines[lines.length - 1] += `, ${part}`;
  }
  return lines;
}
