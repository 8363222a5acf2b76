// Finds the first slip in JSON text, and says it in plain words at the place where it was made.
//
// A parser notices a missing comma only at the next value, which is often on the next line.

import { STRING } from "./spans.js";

const TOKEN = new RegExp(String.raw`${STRING.source}|"[^\n]*|[[\]{},:]|[^\s[\]{},:"]+`, "g");
const WHOLE_STRING = new RegExp(`^${STRING.source}$`);
const LITERAL = /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?)$/;
const MAX_DEPTH = 200;
const WORD_ADVICE = [
  [/^['“”‘’„]/, 'Text goes between straight double quotes, as in "text".'],
  [/^(?:\/\/|\/\*|#)/, "JSON cannot hold a comment. Remove it."],
  [/^(?:nan|na|none|null)$/i, "Write null for a missing value."],
  [/^[-+]?inf(?:inity)?$/i, "JSON has no infinity. Write a large number, or null for a missing value."],
  [/^(?:true|false)$/i, "Write true and false in small letters."],
  [/^[-+]?[\d.]+$/, "Write a number as in 0.5 or -12, with no plus sign or leading zero. A code goes in quotes."],
];

class Slip extends Error {
  constructor({ start, end }, detail) {
    super(detail);
    this.fault = { detail, span: { start, end } };
  }
}

/** `{detail, span}`, or null if the text is sound, or is too deep to follow. */
export function syntaxFault(text) {
  const tokens = Array.from(text.matchAll(TOKEN), ({ 0: word, index }) => ({
    word,
    start: index,
    end: index + word.length,
  }));
  let at = 0;

  function value(depth) {
    const token = tokens[at++];
    if (depth > MAX_DEPTH) throw new RangeError();
    if (!token || ",:]}".includes(token.word))
      throw new Slip(tokens[at - 2] ?? token, "A value is missing after this.");
    if ("[{".includes(token.word)) members(token, depth + 1);
    else if (token.word[0] === '"') string(token);
    else if (!LITERAL.test(token.word)) throw bareWord(token);
  }

  function string(token) {
    if (!WHOLE_STRING.test(token.word)) throw new Slip(token, "A closing quote is missing here.");
    // Where one quote is left out, the next that opens a text closes this one, and that text stands bare.
    const next = tokens[at];
    if (next?.start === token.end && !",:]}".includes(next.word) && /[,:{[]\s*"$/.test(token.word)) {
      throw new Slip(token, "A closing quote is missing here.");
    }
    try {
      return JSON.parse(token.word);
    } catch {
      throw new Slip(token, String.raw`Within quotes, write a backslash as \\ and a tab as \t.`);
    }
  }

  function bareWord(token) {
    const advice = WORD_ADVICE.find(([pattern]) => pattern.test(token.word))?.[1];
    if (text[token.end] === '"' && !advice) return new Slip(token, "An opening quote is missing here.");
    return new Slip(token, advice ?? "This word needs double quotes around it.");
  }

  function key(seen) {
    const token = tokens[at++];
    if ("[{,:]".includes(token.word)) throw new Slip(token, 'A key belongs here, as in "name": value.');
    if (token.word[0] !== '"')
      throw LITERAL.test(token.word) ? new Slip(token, "A key needs quotes.") : bareWord(token);
    const name = string(token);
    if (seen.has(name)) throw new Slip(token, "This key is given twice. Keep one.");
    seen.add(name);
    if (tokens[at++]?.word !== ":") throw new Slip(token, "A colon is missing after this key.");
  }

  function members(open, depth) {
    const [close, seen] = [open.word === "{" ? "}" : "]", new Set()];
    const unclosed = () => new Slip(open, `This ${open.word} is never closed by a ${close}.`);
    for (let isFirst = true; tokens[at]?.word !== close; isFirst = false) {
      if (!tokens[at] || "]}".includes(tokens[at].word)) throw unclosed();
      if (!isFirst) {
        if (tokens[at].word === ":" && close === "]") throw unclosed();
        if (/^(?:\/\/|\/\*|#)/.test(tokens[at].word)) throw bareWord(tokens[at]);
        if (tokens[at].word !== ",") throw new Slip(tokens[at - 1], "A comma is missing after this.");
        if (!tokens[++at]) throw unclosed();
        if ("]}".includes(tokens[at].word)) throw new Slip(tokens[at - 1], "Nothing follows this comma. Remove it.");
      }
      if (close === "}") key(seen);
      value(depth);
    }
    at++;
  }

  if (tokens.length === 0) return { detail: "There is no job here yet.", span: null };
  try {
    value(0);
    if (tokens[at]) throw new Slip(tokens[at - 1], "This ends the job, but more text follows it.");
  } catch (error) {
    return error.fault ?? null;
  }
  return null;
}
