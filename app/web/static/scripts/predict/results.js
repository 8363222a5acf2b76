// A prediction row by row: each row's inputs, beside the range for one new case and that for the average.

import { json, submittedText } from "../api.js";
import { fill, h } from "../dom.js";
import { estimate, percent, splitName } from "../format.js";
import { badge, errorOutlet, pager, scroller, section, showError } from "../widgets.js";

const PAGE_SIZE = 20;
const MAX_REQUEST_BYTES = 5e6;
const MAX_INPUTS = 12;
const RANGES = {
  case: "where 95% of single cases fall",
  mean: "95% interval of the average",
  chance: "95% interval",
  other: "95% interval",
};
const LEGEND =
  "To plan for one new case, use its range, which holds 95% of single cases. " +
  "The average's 95% interval is narrower, and says only how well the average is known.";

/** It stays hidden for a prediction that has no rows, such as one of averages. */
export function predictedRows(job, outline, signal) {
  const [outlet, errors, legend] = [h("div"), errorOutlet(), h("p.note")];
  const element = section("Row by row", null, outlet, errors);
  element.hidden = true;

  async function show() {
    const [found, text] = await Promise.all([outline, submittedText(job.id, MAX_REQUEST_BYTES, signal)]);
    const { columns, rows } = byRow(job.result.summary, found?.outputs ?? outputsByName(job.result.summary));
    if (rows.length === 0) return;
    const inputs = await inputsOf(text && JSON.parse(text), found, signal);
    if (job.result.groups && inputs.names.length === 0) return; // Each group then counts its own rows from 0.
    let latest;
    const pages = pager(PAGE_SIZE, async (shown) => {
      latest = shown;
      try {
        const cells = await inputs.cells(shown.map(({ row }) => Number(row)));
        if (latest === shown) fill(outlet, scroller("Predictions", table(inputs.names, cells, columns, shown)));
        fill(errors);
      } catch (error) {
        showError(errors, error);
      }
    });
    const has = (role) => columns.some((column) => column.role === role);
    fill(legend, has("case") && has("mean") && LEGEND, inputs.note && ` ${inputs.note}`);
    element.append(h("footer", legend, pages.element));
    element.hidden = false;
    pages.setRows(rows);
  }

  show().catch((error) => {
    element.hidden = signal.aborted;
    showError(errors, error);
  });
  return element;
}

/** The summary's `y[3]` and `y_probability[3,good]` as a table. One new case comes first, since most want that. */
function byRow(summary, outputs) {
  const [columns, rows] = [new Map(), new Map()];
  for (const each of summary) {
    const [variable, index] = splitName(each.name);
    const output = outputs.find(({ name }) => name === variable);
    const [, row, level] = /^(\d+)(?:,(.*))?$/s.exec(index ?? "") ?? [];
    if (!output || !row) continue;
    const title = level === undefined ? output.title : `${output.title}: ${level}`;
    if (!columns.has(title)) columns.set(title, { ...output, title });
    if (!rows.has(row)) rows.set(row, { row, figures: new Map(), converged: each.converged });
    rows.get(row).figures.set(title, each);
  }
  const order = ["case", "chance", "mean", "other"];
  const sorted = [...columns.values()].sort((a, b) => order.indexOf(a.role) - order.indexOf(b.role));
  return { columns: sorted, rows: [...rows.values()].sort((a, b) => a.row - b.row) };
}

/** Once the fit is gone, only the names tell which is which. */
function outputsByName(summary) {
  const names = [...new Set(summary.map(({ name }) => splitName(name)[0]))];
  return names.map((name) => {
    const role = names.includes(`${name}_mean`) ? "case" : name.endsWith("_mean") ? "mean" : "other";
    return { name, role, title: role === "case" ? `${name} of one new case` : name };
  });
}

/** `names`, and `cells(positions)`, which gives those rows. The columns that the fit reads come first. */
async function inputsOf(request, outline, signal) {
  const none = (note) => ({ names: [], cells: async (positions) => positions.map(() => []), note });
  if (!request) return none("The request is too large to show each row's inputs.");
  const needed = (name) => Boolean(outline?.inputs.some((input) => input.name.toLowerCase() === name.toLowerCase()));
  const chosen = (names) => names.toSorted((a, b) => needed(b) - needed(a)).slice(0, MAX_INPUTS);
  const [id, ...stacked] = [request.table ?? []].flat();
  if (stacked.length > 0) return none("The rows come from several tables.");
  if (id) {
    const stored = await json(`tables/${id}`, { signal }).catch((error) =>
      error.status === 404 ? null : Promise.reject(error),
    );
    if (!stored) return none("The table of new rows has been deleted.");
    const all = stored.columns.map(({ name }) => name);
    const names = chosen(all);
    const cells = async (positions) => {
      const found = new Map(); // A batch has no results for the rows of a group that failed, so there may be gaps.
      for (const offset of positions) {
        if (found.has(offset)) continue;
        const { rows } = await json(`tables/${id}/rows`, { query: { offset, limit: PAGE_SIZE }, signal });
        rows.forEach((row, at) =>
          found.set(
            offset + at,
            names.map((name) => row[all.indexOf(name)]),
          ),
        );
      }
      return positions.map((at) => found.get(at));
    };
    return { names, cells };
  }
  const { data } = request;
  if (!data || Object.keys(data).length === 0) return none("These are the rows that were fitted, counted from 0.");
  const names = chosen(Array.isArray(data) ? [...new Set(data.flatMap(Object.keys))] : Object.keys(data));
  const cell = (name, at) => {
    const column = Array.isArray(data) ? [data[at]?.[name]] : [data[name]].flat();
    return String(column[column.length === 1 ? 0 : at] ?? "");
  };
  return { names, cells: async (positions) => positions.map((at) => names.map((name) => cell(name, at))) };
}

function table(names, cells, columns, rows) {
  const headings = [
    h("th", { scope: "col" }, h("strong", "Row")),
    names.map((name) => h("th", { scope: "col" }, h("strong", name))),
    columns.map(({ title, role }) => h("th.result", { scope: "col" }, h("strong", title), RANGES[role])),
  ];
  const body = rows.map(({ row, figures, converged }, at) =>
    h(
      "tr",
      h("th", { scope: "row", "data-title": "Row" }, row, converged === false && [" ", badge("bad", "Not converged")]),
      names.map((name, column) => h("td", { "data-title": name }, cells[at]?.[column])),
      columns.map(({ title, role }) =>
        h("td.result", { "data-title": title }, figures.has(title) && withRange(figures.get(title), role)),
      ),
    ),
  );
  return h("table.cells.predicted", h("thead", h("tr", headings)), h("tbody", body));
}

function withRange(row, role) {
  const write = (field) => (role === "chance" ? percent(row[field]) : estimate(row, field));
  return [h("strong", write("q50")), " ", h("span.quiet", `(${write("q2_5")} to ${write("q97_5")})`)];
}
