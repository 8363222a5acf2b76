// Brings in a table: dropped, opened, pasted or stored earlier. The server reads it, so the page has no parser.

import { call, json } from "../api.js";
import { fill, h } from "../dom.js";
import { keep, recall } from "../drafts.js";
import { count, counted, moment } from "../format.js";
import { randomKey } from "../submit.js";
import { ask, attempt, errorOutlet, section } from "../widgets.js";
import { readingOptions } from "./options.js";
import { tablePreview } from "./preview.js";

const PREVIEW_ROWS = 5;
const MEDIA_TYPES = [
  [/\.(?:parquet|pq)$/i, "application/vnd.apache.parquet"],
  [/\.(?:arrows?|feather)$/i, "application/vnd.apache.arrow.stream"],
  [/\.json$/i, "application/json"],
  [/\.tsv$/i, "text/tab-separated-values"],
  [/(?:)/, "text/csv"],
];
const WORKBOOK = /\.(?:xls[xmb]?|ods|numbers)$/i;

/** A stored table with its first rows, as `preview`. */
export async function loadTable(id, signal) {
  const [table, { rows }] = await Promise.all([
    json(`tables/${id}`, { signal }),
    json(`tables/${id}/rows`, { query: { limit: PREVIEW_ROWS }, signal }),
  ]);
  return { ...table, preview: rows };
}

/** Null for a table that is gone. */
export function tableIfStored(id, signal) {
  return loadTable(id, signal).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
}

/** A card that gives `onChange` each table, or null. `draftName` is where pasted text waits until it has been read. */
export function tableSource(signal, { title, draftName, onChange }) {
  const errors = errorOutlet();
  const status = h("p.quiet", { role: "status" });
  const [shown, controls] = [h("div"), h("div.actions")];
  const options = readingOptions(attempt(errors, () => upload(latest.file)));
  const file = h("input", { type: "file", hidden: true, onchange: attempt(errors, openFile) });
  const openButton = h("button.primary", { onclick: () => file.click() }, "Open a file");
  const earlier = h("select", {
    onchange: attempt(errors, async () => choose(await loadTable(earlier.value, signal))),
  });
  const earlierLabel = h("label", { hidden: true }, "Or use an earlier table", earlier);
  const pasted = h("textarea", { rows: 3, spellcheck: "false", wrap: "off", oninput: typed }, recall(draftName) ?? "");
  const readButton = h("button", { hidden: !pasted.value, onclick: attempt(errors, readPasted) }, "Read these cells");
  const intake = h(
    "div.intake",
    h("div.drop", h("p", "Drop a CSV or Parquet file here"), openButton, file, earlierLabel),
    h("div.paste", h("label.stacked", "Or paste cells from a spreadsheet, with their headings", pasted), readButton),
  );
  const element = section(title, controls, intake, shown, status, errors, options.element);
  let latest;

  function typed({ inputType }) {
    keep(draftName, pasted.value || null);
    readButton.hidden = !pasted.value;
    if (inputType === "insertFromPaste") readButton.click();
  }

  function readPasted() {
    return start(new File([pasted.value], "Pasted cells"));
  }

  function openFile() {
    const [chosen] = file.files;
    file.value = "";
    return start(chosen);
  }

  function start(chosen) {
    if (WORKBOOK.test(chosen.name)) throw new Error("A workbook cannot be read. Paste its cells, or save it as CSV.");
    latest = { file: chosen, key: randomKey() };
    options.reset();
    return upload(chosen);
  }

  async function upload(body) {
    const [attempted, query] = [latest, options.values()];
    const [, mediaType] = MEDIA_TYPES.find(([pattern]) => pattern.test(body.name));
    const headers = { "Content-Type": mediaType, "Idempotency-Key": [latest.key, ...Object.values(query)].join() };
    options.element.hidden = !mediaType.startsWith("text/");
    fill(status, `Reading ${body.name}…`);
    try {
      const { id } = await json("tables", {
        method: "POST",
        query: { ...query, label: body.name },
        headers,
        body,
        signal,
      });
      const table = await loadTable(id, signal);
      if (attempted === latest) choose(table, true);
    } catch (error) {
      if (error.status === 422) options.element.open = true;
      if (attempted === latest) throw error;
    } finally {
      fill(status);
    }
  }

  function choose(table, isRead = false) {
    const hadFocus = element.contains(document.activeElement);
    show(table, isRead);
    onChange(table);
    if (hadFocus && !options.element.contains(document.activeElement)) (controls.firstChild ?? openButton).focus();
  }

  async function remove(table) {
    const warning = h("p", "It is removed from the server. Fits that were made from it stay.");
    if (!(await ask("Delete this table?", h("button.danger", "Delete"), warning))) return;
    await call(`tables/${table.id}`, { method: "DELETE" });
    choose(null);
  }

  function show(table, isRead = false) {
    intake.hidden = Boolean(table);
    if (isRead) keep(draftName, null);
    else options.element.hidden = true;
    fill(errors);
    fill(shown, table && tablePreview(table)).hidden = !table;
    fill(controls, table && h("button", { onclick: () => choose(null) }, "Use another"));
    if (table) controls.append(h("button", { onclick: attempt(errors, () => remove(table)) }, "Delete"));
    else listEarlier().catch(() => {}); // The menu is an extra, and the page says elsewhere if the server is gone.
  }

  async function listEarlier() {
    const { tables } = await json("tables", { signal });
    const name = (each) => `${each.label ?? "Table"}, ${counted(each.rows, "row")}, ${moment(each.created_at)}`;
    const choices = tables.map((each) => h("option", { value: each.id }, name(each)));
    fill(earlier, h("option", { value: "", disabled: true }, `${count(tables.length)} stored`), choices).value = "";
    earlierLabel.hidden = tables.length === 0;
  }

  // A file may be dropped anywhere, or else a near miss would make the browser leave the page to show it.
  const onFiles = (handle) => (event) => event.dataTransfer.types.includes("Files") && handle(event);
  const dropped = (event) => attempt(errors, () => start(event.dataTransfer.files[0]))(event);
  document.addEventListener(
    "dragover",
    onFiles((event) => event.preventDefault()),
    { signal },
  );
  document.addEventListener("drop", onFiles(dropped), { signal });
  return { element, show, open: start };
}
