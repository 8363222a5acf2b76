// New rows for a fit: typed into the columns that it needs, or brought as a table.

import { json } from "../api.js";
import { fill, h } from "../dom.js";
import { keep, recall } from "../drafts.js";
import { openInEditor, predictionLabel, predictionLead } from "../editor/view.js";
import { labelled } from "../form/fields.js";
import { laidOut } from "../json/rewrite.js";
import { submit } from "../submit.js";
import { tableIfStored, tableSource } from "../table/source.js";
import { attempt, errorOutlet, faultList, pageHeading, section } from "../widgets.js";

const NUMBER = /^-?\d{1,15}(?:\.\d+)?$/;
const TIES = { follow: "They follow the fitted rows, as in a forecast", fresh: "They are a new series" };

export async function predictionForm(signal, fitId) {
  const path = `jobs/${fitId}/predict`;
  const fit = await json(`jobs/${fitId}`, { signal });
  const { inputs, rows_are_tied } = await outlineOf(fit, signal);
  const canType = inputs.every(({ holds }) => holds !== "arrays");
  const firstRow = () => inputs.map(({ example, required, holds }) => (required || holds !== "labels" ? example : ""));
  const draft = recall(`rows.${fitId}`) ?? { rows: [firstRow()], table: null, tie: "follow" };
  let table = draft.table && (await tableIfStored(draft.table, signal));
  const save = () => keep(`rows.${fitId}`, draft);

  const errors = errorOutlet();
  const faults = h("div", { role: "alert" });
  const body = h("tbody");
  const add = h("button", { onclick: addRow }, "Add a row");
  const headings = inputs.map(({ name, required }) =>
    h("th", { scope: "col" }, h("strong", name), !required && "optional"),
  );
  const grid = h("table.cells.inputs", h("thead", h("tr", headings, h("td"))), body);
  const typed = section(
    "New rows",
    null,
    !canType
      ? h("p", "This model reads a matrix, so write its new rows as JSON. Without any, the fitted rows are simulated.")
      : inputs.length === 0
        ? h("p", "This model needs no columns, since every new row is alike.")
        : [h("div.scrolls", grid), h("div.actions", add), inputs.map(suggestions)],
  );
  const source = tableSource(signal, {
    title: "Or a table of new rows",
    draftName: `pasted.${fitId}`,
    onChange: useTable,
  });
  const tie = h(
    "select",
    { onchange: () => save((draft.tie = tie.value)) },
    Object.entries(TIES).map(([value, words]) => h("option", { value, selected: value === draft.tie }, words)),
  );

  function useTable(chosen) {
    table = chosen;
    draft.table = table?.id ?? null;
    typed.hidden = Boolean(table);
    fill(faults);
    save();
  }

  function showRows() {
    const rows = draft.rows.map((cells, at) => {
      const onclick = () => {
        draft.rows.splice(at, 1);
        showRows(save());
        add.focus();
      };
      const remove = draft.rows.length > 1 && h("button.link", { onclick, "aria-label": `Remove row ${at}` }, "Remove");
      return h(
        "tr",
        inputs.map((input, column) => h("td", cell(input, column, cells, at))),
        h("td", remove),
      );
    });
    fill(body, rows);
  }

  function cell(input, column, cells, at) {
    const oninput = ({ target }) => {
      cells[column] = target.value;
      fill(faults);
      save();
    };
    const shared = { oninput, "aria-label": `${input.name}, row ${at}` };
    if (input.holds !== "labels" || input.takes_new_levels) {
      const list = input.holds === "labels" && `levels-${column}`;
      return h("input", { ...shared, list, value: cells[column], autocapitalize: "off" });
    }
    const option = (value) => h("option", { value, selected: value === cells[column] }, value);
    return h("select", shared, [...(input.required ? [] : [""]), ...input.levels].map(option));
  }

  function addRow() {
    draft.rows.push([...draft.rows.at(-1)]);
    showRows(save());
    body.lastChild.querySelector("input, select").focus();
  }

  function request() {
    const columns = inputs
      .map((input, at) => [input, draft.rows.map((cells) => cellValue(input, cells[at].trim()))])
      .filter(([{ required }, cells]) => required || cells.some((each) => each !== null));
    const data = Object.fromEntries(columns.map(([{ name }, cells]) => [name, cells]));
    const rows = table ? { table: table.id } : canType && columns.length > 0 ? { data } : null;
    return JSON.stringify({ label: predictionLabel(fit), ...rows, ...(rows && rows_are_tied && { rows: draft.tie }) });
  }

  async function run() {
    try {
      await submit(path, request(), signal);
    } catch (error) {
      if (!error.faults?.length) throw error;
      fill(faults, faultList(error.faults));
    }
  }

  showRows();
  source.show(table);
  typed.hidden = Boolean(table);
  const asJson = h("button", { onclick: () => openInEditor(`#/${path}/json`, laidOut(request())) }, "Edit as JSON");
  const footer = h("div.actions", h("button.primary", { onclick: attempt(errors, run) }, "Predict"), errors);
  const ties =
    rows_are_tied && h("div.fields", labelled("This model's rows depend on one another. What are the new ones?", tie));
  return h(
    "div",
    pageHeading("New prediction", predictionLead(fit), asJson),
    h("div.stack", typed, source.element, ties, faults, footer),
  );
}

/** A batch's rows need what any of its groups needs, and the column that names the group. */
async function outlineOf({ id, by }, signal) {
  if (!by) return json(`jobs/${id}/outline`, { signal });
  const { total } = await json(`jobs/${id}/groups`, { query: { limit: 1 }, signal });
  const { groups } = await json(`jobs/${id}/groups`, {
    query: { offset: Math.max(0, total - 100), limit: 100 },
    signal,
  });
  const levels = groups.filter(({ error }) => !error).map(({ label }) => label);
  if (levels.length === 0) throw new Error("No group of this batch has a fit.");
  const outline = await json(`jobs/${id}/outline`, { query: { group: levels.at(-1) }, signal });
  const group = { name: by, holds: "labels", required: true, example: levels.at(-1), levels };
  // Other groups may have other levels, so these are only suggestions.
  return { ...outline, inputs: [group, ...outline.inputs].map((input) => ({ ...input, takes_new_levels: true })) };
}

function suggestions({ levels }, column) {
  return h(
    "datalist",
    { id: `levels-${column}` },
    levels.map((value) => h("option", { value })),
  );
}

/** Whatever is not plainly a number goes as text, for the server to read or refuse. */
function cellValue({ holds }, text) {
  if (!text) return null;
  return holds === "numbers" && NUMBER.test(text) ? Number(text) : text;
}
