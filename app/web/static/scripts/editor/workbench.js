// The field with its tools: opening a file, keeping a draft, and running the text.

import { json } from "../api.js";
import { h } from "../dom.js";
import { bytes } from "../format.js";
import { attempt, errorOutlet } from "../widgets.js";
import { textField } from "./field.js";
import { findings } from "./findings.js";

export const MAX_BYTES = 1e6;
export const TOO_LARGE = `This job is over ${bytes(MAX_BYTES)}, too large to edit here. Submit it with curl.`;

/** A field whose text is kept as a draft in this tab, and is run by posting it to `path`. */
export function workbench(signal, path, { menu, reference, onEdit }) {
  const draftItem = `drawbridge.draft.${path}`;
  const field = textField("Job as JSON", edited);
  const found = findings(field);
  const errors = errorOutlet();
  const file = h("input", { type: "file", accept: ".json", hidden: true, onchange: attempt(errors, openFile) });
  const restore = h("button.link", { hidden: true, onclick: restoreOwnText }, "Bring back my text");
  const runButton = h("button.primary", { onclick: attempt(errors, run) }, "Run");
  let offered, ownText;

  function edited() {
    const text = field.text();
    if (text === offered || text.length > MAX_BYTES) sessionStorage.removeItem(draftItem);
    else keepDraft(draftItem, text);
    onEdit(text);
  }

  /** What the user wrote is set aside, and not lost. */
  function replaceText(text, isExample = true) {
    if (![offered, text, ""].includes(field.text())) ownText = field.text();
    restore.hidden = !ownText;
    offered = isExample ? text : null;
    field.setText(text);
  }

  function restoreOwnText() {
    const text = ownText;
    ownText = null;
    replaceText(text, false);
    field.select({ start: 0, end: 0, line: 1 });
  }

  async function openFile() {
    const [chosen] = file.files;
    file.value = "";
    if (chosen.size > MAX_BYTES) throw new Error(TOO_LARGE);
    replaceText(await chosen.text(), false);
  }

  async function run() {
    const body = field.text();
    try {
      const job = await json(path, { method: "POST", body });
      if (!signal.aborted) location.hash = `#/jobs/${job.id}`;
    } catch (error) {
      if (!error.faults?.length || body !== field.text()) throw error;
      const place = found.showFaults(error.faults);
      if (place) field.select(place);
    }
  }

  /** Open with the draft, or else `example`. A `copy` of an old job takes the place of either. */
  function start(example, copy) {
    offered = example;
    field.setText(sessionStorage.getItem(draftItem) ?? example);
    if (copy) replaceText(copy, false);
  }

  const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && runButton.click();
  const tools = h("header", menu, restore, h("button", { onclick: () => file.click() }, "Open a file"), file);
  const footer = h("footer", runButton, h("span.shortcut", h("kbd", "Ctrl"), " ", h("kbd", "Enter")), errors);
  const element = h(
    "div.workbench",
    { onkeydown },
    h("section.card.editor", { "aria-label": "Editor" }, tools, field.element, footer),
    h("div.stack", found.element, reference),
  );
  return { element, found, start, replaceText };
}

function keepDraft(item, text) {
  try {
    sessionStorage.setItem(item, text);
  } catch {
    sessionStorage.removeItem(item); // The tab's storage is full. An older draft would mislead.
  }
}
