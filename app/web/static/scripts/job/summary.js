// The summary table. Only one page of it is ever in the document, however many rows it has.

import { fill, h } from "../dom.js";
import { chance, count, duration, estimate, figure, fixed, isChance, splitName } from "../format.js";
import { pager, prose, scroller, section } from "../widgets.js";

const PAGE_SIZE = 12;
const MAX_R_HAT = 1.01;
const MAX_LEFT_OUT = 10;
const LEFT_OUT_ADVICE =
  "By default, a quantity of over 100 elements is left out if other statements use it. To see one, name it in `keep`.";
const DAY = 86_400;

/** The estimate and its interval come first, since a phone shows no more without scrolling. */
const COLUMNS = [
  { field: "mean", title: "Mean", write: estimate },
  { field: "q2_5", title: "2.5%", write: estimate },
  { field: "q97_5", title: "97.5%", write: estimate },
  { field: "q50", title: "Median", write: estimate },
  { field: "sd", title: "SD", write: (row) => spread(row, row.sd, 30) },
  { field: "mcse_mean", title: "MC error", write: (row) => spread(row, row.mcse_mean, 10), ofSampler: true },
  { field: "ess_bulk", title: "Bulk ESS", write: (row) => count(row.ess_bulk), leastFirst: true, ofSampler: true },
  { field: "ess_tail", title: "Tail ESS", write: (row) => count(row.ess_tail), leastFirst: true, ofSampler: true },
  { field: "r_hat", title: "R-hat", write: (row) => fixed(row.r_hat, 3), ofSampler: true },
];
const LEGEND = "The median or the mean is the estimate, and its 95% interval runs from 2.5% to 97.5%. ";
const SAMPLER_LEGEND =
  "MC error is how far the mean would move with another seed. " +
  `ESS is how many independent draws these are worth. R-hat is at most ${MAX_R_HAT} when the chains agree.`;

/** Without `onChoose`, its names pick nothing. */
export function summarySection({ summary, converged }, onChoose) {
  const body = h("tbody");
  const pages = pager(PAGE_SIZE, show);
  const filter = h("input", { type: "search", placeholder: "Filter names", "aria-label": "Filter", oninput: arrange });
  const headings = COLUMNS.map((column) =>
    h(
      "th",
      { scope: "col", class: column.ofSampler && "of-sampler" },
      h("button.link", { onclick: () => sortBy(column) }, column.title),
    ),
  );
  const variables = Map.groupBy(summary, ({ name }) => splitName(name)[0]);
  const leftOut = h("p.note");
  const chances = new Set([...variables.keys()].filter((name) => isChance(variables.get(name))));
  let meanings = new Map();
  let shown = [];
  let order = null;
  let chosen;

  /** A column's first click puts the largest or the most worrying first, its second reverses, and its third undoes. */
  function sortBy(column) {
    const first = column.leastFirst ? 1 : -1;
    if (order?.column !== column) order = { column, sign: first };
    else order = order.sign === first ? { column, sign: -first } : null;
    const direction = order?.sign > 0 ? "ascending" : "descending";
    headings.forEach((heading, index) => (heading.ariaSort = COLUMNS[index] === order?.column ? direction : null));
    arrange();
  }

  function arrange() {
    const wanted = filter.value.trim().toLowerCase();
    const rows = summary.filter((row) => row.name.toLowerCase().includes(wanted));
    if (order) {
      const { field } = order.column;
      rows.sort((a, b) => (a[field] === null) - (b[field] === null) || order.sign * (a[field] - b[field]));
    }
    pages.setRows(rows);
  }

  function show(rows) {
    const none = h("tr", h("td.empty", { colspan: COLUMNS.length + 1 }, "No name has that in it."));
    const focused = [...body.querySelectorAll("button")].indexOf(document.activeElement);
    shown = rows;
    fill(body, rows.length ? rows.map((row, at) => [meaningRow(row, rows[at - 1]), tableRow(row)]) : none);
    body.querySelectorAll("button")[focused]?.focus();
    markChosen();
  }

  /** What a variable means stands above its first element. */
  function meaningRow(row, above) {
    const [variable] = splitName(row.name);
    if (!meanings.has(variable) || (above && splitName(above.name)[0] === variable)) return null;
    return h("tr.meaning", h("td", { colspan: COLUMNS.length + 1 }, h("p", prose(meanings.get(variable)))));
  }

  function tableRow(row) {
    const [variable] = splitName(row.name);
    const isTruth = chances.has(variable);
    const cells = COLUMNS.map(({ field, write, ofSampler }) => {
      const alarming = field === "r_hat" && !converged && row.r_hat > MAX_R_HAT;
      const words = !isTruth || ofSampler ? write(row, field) : field === "mean" && chance(row.mean);
      const classes = [ofSampler && "of-sampler", alarming && "alarming"].filter(Boolean).join(" ");
      return h("td", { class: classes || null, title: row[field] }, words);
    });
    const parts = [variable, h("wbr"), row.name.slice(variable.length)];
    const name = onChoose && h("button.link", { "aria-label": row.name, onclick: () => onChoose(row) }, parts);
    return h("tr", h("th", { scope: "row" }, name ?? h("code", parts)), cells);
  }

  function markChosen() {
    for (const button of body.querySelectorAll("button")) button.ariaPressed = button.textContent === chosen?.name;
  }

  if (!converged && summary.length > PAGE_SIZE) sortBy(COLUMNS.find(({ field }) => field === "r_hat"));
  else arrange();
  const table = h("table.summary", h("thead", h("tr", h("th", { scope: "col" }, "Name"), headings)), body);
  const footer = h("footer", h("p.note", LEGEND, h("span.of-sampler", SAMPLER_LEGEND)), pages.element);
  const toggle = h("label", h("input.shows-sampler", { type: "checkbox", checked: !converged }), "Sampler's figures");
  const controls = [toggle, summary.length > PAGE_SIZE && filter];
  return {
    element: section("Summary", controls, scroller("Estimates", table), leftOut, footer),
    explain(outline) {
      meanings = new Map(Object.entries(outline.meanings));
      for (const name of outline.truths) chances.add(name); // One that is always true looks like a constant.
      show(shown);
      const names = outline.left_out
        .slice(0, MAX_LEFT_OUT)
        .map((name) => `\`${name}\``)
        .join(", ");
      const more = outline.left_out.length > MAX_LEFT_OUT ? ", and more" : "";
      fill(leftOut, names && prose(`Not in this summary: ${names}${more}. ${LEFT_OUT_ADVICE}`));
    },
    choose(row) {
      chosen = row;
      markChosen();
    },
  };
}

/** That of a date is a length of time. */
function spread({ dates }, value, parts) {
  if (!dates || value === null) return figure(value, value / parts);
  return value < DAY && /T/.test(dates.q50) ? duration(value) : `${figure(value / DAY, value / DAY / 10)} days`;
}
