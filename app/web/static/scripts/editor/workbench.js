// The field with its tools: opening a file, keeping a draft, and running the text.

import { fill, h } from "../dom.js";
import { earlierTexts, keep, recall, setAside, takeBack } from "../drafts.js";
import { bytes } from "../format.js";
import { syntaxFault } from "../json/syntax.js";
import { submit } from "../submit.js";
import { ask, attempt, errorOutlet, save } from "../widgets.js";
import { textField } from "./field.js";
import { findings } from "./findings.js";

export const MAX_BYTES = 1e6;
export const TOO_LARGE = `This job is over ${bytes(MAX_BYTES)}, too large to edit here. Submit it with curl.`;
const NOT_UTF8 =
  "This file is not in UTF-8, so letters such as ü would be misread. Save it as UTF-8 and open it again.";
const NO_ROOM = "The browser has no room to keep all your text over a reload. Save it as a file.";

/**
 * A field whose text is kept as a draft in this tab, and is run by posting it to `path`.
 * `onEdit` gets each text, and whether it is sound JSON.
 */
export function workbench(signal, path, { menu, reference, onEdit }) {
  const field = textField("Job as JSON", edited);
  const found = findings(field);
  const errors = errorOutlet();
  const file = h("input", { type: "file", accept: ".json", hidden: true, onchange: attempt(errors, openFile) });
  const restore = h("button.link", { onclick: attempt(errors, restoreOwnText) }, "Bring back my text");
  const runButton = h("button.primary", { onclick: attempt(errors, run) }, "Run");
  let offered;

  function edited() {
    const text = field.text();
    const fault = syntaxFault(text);
    fill(errors, !keep(path, text === offered ? null : text) && NO_ROOM);
    onEdit(text, !fault);
    if (fault) found.showFaults([fault]);
  }

  /** What the user wrote is set aside, and not lost. */
  function replaceText(text, isExample = true) {
    if (![offered, text, ""].includes(field.text())) setAside(path, field.text());
    takeBack(path, text);
    restore.hidden = earlierTexts(path).length === 0;
    offered = isExample ? text : null;
    field.setText(text);
  }

  async function restoreOwnText() {
    const text = await chooseText(earlierTexts(path));
    if (text === undefined) return;
    replaceText(text, false);
    field.select({ start: 0, end: 0, line: 1 });
  }

  async function openFile() {
    const [chosen] = file.files;
    file.value = "";
    if (chosen.size > MAX_BYTES) throw new Error(TOO_LARGE);
    const content = await chosen.arrayBuffer();
    let text;
    try {
      text = new TextDecoder("utf-8", { fatal: true }).decode(content);
    } catch {
      throw new Error(NOT_UTF8);
    }
    replaceText(text, false);
  }

  async function run() {
    const body = field.text();
    let faults = [syntaxFault(body)].filter(Boolean);
    try {
      if (faults.length === 0) return await submit(path, body, signal);
    } catch (error) {
      if (!error.faults?.length || body !== field.text()) throw error;
      faults = error.faults;
    }
    const place = found.showFaults(faults);
    if (place) field.select(place);
  }

  /** Open with the draft, or else `example`. A `copy` of another job takes the place of either. */
  function start(example, copy) {
    offered = example;
    restore.hidden = earlierTexts(path).length === 0;
    field.setText(recall(path) ?? example);
    if (copy) replaceText(copy, false);
  }

  const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && runButton.click();
  const tools = h(
    "header",
    menu ?? h("span"),
    restore,
    h("button", { onclick: () => file.click() }, "Open a file"),
    h("button", { onclick: () => save(new Blob([field.text()]), "job.json") }, "Save"),
    file,
  );
  const footer = h("footer", runButton, h("span.shortcut", h("kbd", "Ctrl"), " ", h("kbd", "Enter")), errors);
  const element = h(
    "div.workbench",
    { onkeydown },
    h("section.card.editor", { "aria-label": "Editor" }, tools, field.element, footer),
    h("div.stack", found.element, reference),
  );
  return { element, found, start, replaceText };
}

async function chooseText(texts) {
  if (texts.length === 1) return texts[0];
  const choices = texts.map((_, index) => h("input", { type: "radio", name: "text", checked: index === 0 }));
  const excerpt = (text) => h("code", text.slice(0, 2000).replace(/\s+/g, " ").slice(0, 160));
  const list = h(
    "fieldset.options.texts",
    h("legend", "The latest comes first"),
    texts.map((text, index) => h("label", choices[index], excerpt(text))),
  );
  if (await ask("Which text?", h("button.primary", "Bring it back"), list)) {
    return texts[choices.findIndex((each) => each.checked)];
  }
}
