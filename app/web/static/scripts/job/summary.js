// The summary table. Only one page of it is ever in the document, however many rows it has.

import { fill, h } from "../dom.js";
import { count, estimate, figure, fixed } from "../format.js";
import { pager, section } from "../widgets.js";

const PAGE_SIZE = 12;
const MAX_R_HAT = 1.01;

const COLUMNS = [
  { field: "mean", title: "Mean", write: estimate },
  { field: "sd", title: "SD", write: (row) => figure(row.sd, row.sd / 30) },
  { field: "q2_5", title: "2.5%", write: estimate },
  { field: "q50", title: "Median", write: estimate },
  { field: "q97_5", title: "97.5%", write: estimate },
  { field: "mcse_mean", title: "MC error", write: (row) => figure(row.mcse_mean, row.mcse_mean / 10) },
  { field: "ess_bulk", title: "Bulk ESS", write: (row) => count(row.ess_bulk), leastFirst: true },
  { field: "ess_tail", title: "Tail ESS", write: (row) => count(row.ess_tail), leastFirst: true },
  { field: "r_hat", title: "R-hat", write: (row) => fixed(row.r_hat, 3) },
];
const LEGEND =
  "95% of the draws lie between 2.5% and 97.5%. MC error is how far the mean would move with another seed. " +
  `ESS is how many independent draws these are worth. R-hat is at most ${MAX_R_HAT} when the chains agree.`;

export function summarySection({ summary, converged }, onChoose) {
  const body = h("tbody");
  const pages = pager(PAGE_SIZE, show);
  const filter = h("input", { type: "search", placeholder: "Filter names", "aria-label": "Filter", oninput: arrange });
  const headings = COLUMNS.map((column) =>
    h("th", { scope: "col" }, h("button.link", { onclick: () => sortBy(column) }, column.title)),
  );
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
    fill(body, rows.length ? rows.map(tableRow) : none);
    markChosen();
  }

  function tableRow(row) {
    const cells = COLUMNS.map(({ field, write }) => {
      const alarming = field === "r_hat" && !converged && row.r_hat > MAX_R_HAT;
      return h("td", { class: alarming && "alarming", title: row[field] }, write(row, field));
    });
    const name = h("button.link", { title: `Plot ${row.name}`, onclick: () => onChoose(row) }, row.name);
    return h("tr", h("th", { scope: "row" }, name), cells);
  }

  function markChosen() {
    for (const button of body.querySelectorAll("button")) button.ariaPressed = button.textContent === chosen?.name;
  }

  if (!converged && summary.length > PAGE_SIZE) sortBy(COLUMNS.find(({ field }) => field === "r_hat"));
  else arrange();
  const table = h("table.summary", h("thead", h("tr", h("th", { scope: "col" }, "Name"), headings)), body);
  const footer = h("footer", h("p.note", LEGEND), pages.element);
  return {
    element: section("Summary", summary.length > PAGE_SIZE && filter, h("div.scrolls", table), footer),
    choose(row) {
      chosen = row;
      markChosen();
    },
  };
}
