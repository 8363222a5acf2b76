// The text field. It is a plain textarea with clear text, over a copy that has colours, line numbers and marks.

import { h } from "../dom.js";
import { STRING } from "../json/spans.js";

/** Past this many characters, painting the copy would make typing lag, so the textarea stands alone. */
const MAX_PAINTED = 40_000;
const STRINGS = new RegExp(`(${STRING.source})(\\s*:)?`, "g");

export function textField(label, onEdit) {
  const copy = h("div.copy", { "aria-hidden": "true" });
  const area = h("textarea", {
    "aria-label": label,
    spellcheck: "false",
    autocapitalize: "off",
    autocorrect: "off",
    oninput: changed,
    onkeydown: keepIndent,
  });
  const element = h("div.field", h("div.sheet", copy, area));
  let painted = [];

  function changed() {
    mark([]);
    onEdit();
  }

  function mark(places) {
    const plain = element.classList.toggle("plain", area.value.length > MAX_PAINTED);
    area.ariaInvalid = places.length > 0;
    const lines = plain ? [] : colouredLines(area.value, places);
    repaint(copy, painted, lines);
    painted = lines;
  }

  return {
    element,
    mark,
    text: () => area.value,
    setText(text) {
      area.value = text;
      element.scrollTop = 0;
      changed();
    },
    select({ start, end, line }) {
      area.setSelectionRange(start, end);
      area.focus();
      if (copy.children.length > 0) copy.children[line - 1]?.scrollIntoView({ block: "center" });
      else reveal(area, start);
    },
  };
}

/** A textarea does not scroll to a selection that a script makes, so a twin measures the text before it. */
function reveal(area, offset) {
  const twin = area.cloneNode();
  twin.value = area.value.slice(0, offset + 1);
  Object.assign(twin.style, { height: 0, overflow: "hidden", width: `${area.clientWidth}px`, visibility: "hidden" });
  area.after(twin);
  area.scrollTop = twin.scrollHeight - area.clientHeight / 2;
  twin.remove();
  area.scrollIntoView({ block: "nearest" });
}

/** For each line, its runs of `[kind, text]`. */
function colouredLines(text, places) {
  const kinds = new Array(text.length).fill("");
  for (const { 1: string, 2: colon, index } of text.matchAll(STRINGS)) {
    kinds.fill(colon ? "key" : "string", index, index + string.length);
  }
  for (const { start, end } of places) kinds.fill("fault", start, end);
  let offset = 0;
  return text.split("\n").map((line) => {
    const runs = [];
    for (let start = 0, end = 1; end <= line.length; end++) {
      const kind = kinds[offset + start];
      if (end < line.length && kinds[offset + end] === kind) continue;
      runs.push([kind, line.slice(start, end)]);
      start = end;
    }
    offset += line.length + 1;
    return runs;
  });
}

/** Replaces only the lines from the first that differs to the last, which for a keystroke is one. */
function repaint(copy, before, after) {
  const same = (index) => JSON.stringify(before.at(index)) === JSON.stringify(after.at(index));
  const shared = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shared && same(head)) head++;
  while (head + tail < shared && same(-1 - tail)) tail++;
  const old = [...copy.children];
  for (const line of old.slice(head, before.length - tail)) line.remove();
  for (const runs of after.slice(head, after.length - tail)) {
    const parts = runs.map(([kind, run]) => (kind ? h(kind === "fault" ? "mark" : `span.${kind}`, run) : run));
    const isFaulty = runs.some(([kind]) => kind === "fault");
    copy.insertBefore(h(isFaulty ? "div.faulty" : "div", parts), old[before.length - tail] ?? null);
  }
}

function keepIndent(event) {
  if (event.key !== "Enter" || event.ctrlKey || event.metaKey || event.isComposing) return;
  const before = event.target.value.slice(0, event.target.selectionStart);
  const [indent] = /^ */.exec(before.slice(before.lastIndexOf("\n") + 1));
  // Only this command keeps the browser's undo history.
  if (document.execCommand("insertText", false, `\n${indent}`)) event.preventDefault();
}
