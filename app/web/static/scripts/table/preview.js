// A table's columns with their types, over its first rows as the server read them.

import { h } from "../dom.js";
import { count, counted } from "../format.js";
import { scroller } from "../widgets.js";

const MAX_COLUMNS = 200;
const TYPES = { integer: "whole numbers", number: "numbers", boolean: "yes or no", date: "dates", datetime: "times" };

export function isNumeric({ type }) {
  return type === "integer" || type === "number";
}

export function isDated({ type }) {
  return type === "date" || type === "datetime";
}

export function tablePreview({ label, rows, columns, preview }) {
  const shown = columns.slice(0, MAX_COLUMNS);
  const headings = shown.map(({ name, type, missing }) =>
    h("th", { scope: "col" }, h("strong", name), TYPES[type] ?? type, missing > 0 && `, ${count(missing)} empty`),
  );
  const body = preview.map((cells) =>
    h(
      "tr",
      shown.map((_, at) => h("td", { dir: "auto" }, cells[at])),
    ),
  );
  const part = columns.length > MAX_COLUMNS ? ` and ${MAX_COLUMNS} columns` : "";
  return [
    h("p", h("strong", label ?? "The table"), ` has ${counted(rows, "row")} and ${counted(columns.length, "column")}.`),
    scroller("The table's first rows", h("table.cells", h("thead", h("tr", headings)), h("tbody", body))),
    (rows > preview.length || part) && h("p.note", `These are the first ${counted(preview.length, "row")}${part}.`),
  ].filter(Boolean);
}
