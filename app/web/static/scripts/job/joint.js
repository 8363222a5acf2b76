// The plots that set elements side by side: their intervals, and one against another.

import { fill, h } from "../dom.js";
import { splitName } from "../format.js";
import { intervalPlot } from "../plots/intervals.js";
import { pairPlot } from "../plots/pair.js";
import { pager, section } from "../widgets.js";
import { loader } from "./loader.js";
import { picker } from "./picker.js";

const PAGE_SIZE = 16;

/** Shows the chosen element with the rest of its array. Other variables have other units, so they share no axis. */
export function intervalSection(summary) {
  const outlet = h("div");
  const pages = pager(PAGE_SIZE, (rows) => fill(outlet, intervalPlot(rows, whole)));
  let whole;
  return {
    element: section("Intervals", null, outlet, pages.element),
    choose(row) {
      whole = summary.filter(({ name }) => splitName(name)[0] === splitName(row.name)[0]);
      pages.setRows(whole, whole.indexOf(row));
    },
  };
}

export function pairSection({ id, result }, signal) {
  if (result.summary.length < 2) return null;
  const outlet = h("div.pair");
  const load = loader(outlet, `jobs/${id}/plots/pair`, signal);
  const pair = firstPair(result);
  const show = () => load({ x: pair.x.name, y: pair.y.name }, (data) => pairPlot(data, pair.x, pair.y));
  const pickers = [
    ["x", "Across"],
    ["y", "Up"],
  ].map(([axis, label]) => {
    const names = picker(label, result.summary, (row) => {
      pair[axis] = row;
      show();
    });
    names.set(pair[axis]);
    return names.element;
  });
  show();
  return section("Pair plot", h("div.actions", pickers), outlet);
}

/** Divergences tend to gather along the element whose tails mix worst, such as a group's scale. */
function firstPair({ summary, divergences }) {
  const varying = summary.filter((row) => row.ess_tail !== null);
  const rows = varying.length < 2 ? summary : varying;
  const y = divergences ? rows.reduce((worst, row) => (row.ess_tail < worst.ess_tail ? row : worst)) : rows[1];
  return { x: rows.find((row) => row !== y), y };
}
