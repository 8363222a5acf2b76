// The text field. It is a plain textarea with clear text, over a copy that has colours, line numbers and marks.

import { fill, h } from "../dom.js";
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

  function changed() {
    mark([]);
    onEdit();
  }

  function mark(places) {
    const plain = element.classList.toggle("plain", area.value.length > MAX_PAINTED);
    area.ariaInvalid = places.length > 0;
    fill(copy, !plain && paint(area.value, places));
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
      area.blur(); // Gaining the focus is what scrolls a textarea to its selection.
      area.setSelectionRange(start, end);
      area.focus();
      copy.children[line - 1]?.scrollIntoView({ block: "center" });
    },
  };
}

function paint(text, places) {
  const kinds = new Array(text.length).fill("");
  for (const { 1: string, 2: colon, index } of text.matchAll(STRINGS)) {
    kinds.fill(colon ? "key" : "string", index, index + string.length);
  }
  for (const { start, end } of places) kinds.fill("fault", start, end);
  let offset = 0;
  return text.split("\n").map((line, index) => {
    const runs = [];
    for (let start = 0, end = 1; end <= line.length; end++) {
      const kind = kinds[offset + start];
      if (end < line.length && kinds[offset + end] === kind) continue;
      const run = line.slice(start, end);
      runs.push(kind ? h(kind === "fault" ? "mark" : `span.${kind}`, run) : run);
      start = end;
    }
    offset += line.length + 1;
    return h("div", { class: places.some((place) => place.line === index + 1) && "faulty" }, runs);
  });
}

function keepIndent(event) {
  if (event.key !== "Enter" || event.ctrlKey || event.metaKey || event.isComposing) return;
  const before = event.target.value.slice(0, event.target.selectionStart);
  const [indent] = /^ */.exec(before.slice(before.lastIndexOf("\n") + 1));
  // Only this command keeps the browser's undo history.
  if (document.execCommand("insertText", false, `\n${indent}`)) event.preventDefault();
}
