// The plots of one element's draws.

import { h } from "../dom.js";
import { counted, figure } from "../format.js";
import { autocorrelationPlot } from "../plots/autocorrelation.js";
import { chainClass } from "../plots/chart.js";
import { densityPlot } from "../plots/density.js";
import { rankPlot } from "../plots/ranks.js";
import { tracePlot } from "../plots/trace.js";
import { section } from "../widgets.js";
import { loader } from "./loader.js";
import { picker } from "./picker.js";

const MAX_IN_LEGEND = 8;

export function elementPlots(job, signal, onChoose) {
  const outlet = h("div.plots");
  const load = loader(outlet, `jobs/${job.id}/plots/element`, signal);
  const names = picker("Plot", job.result.summary, onChoose);
  return {
    element: section("Draws", [legend(job.result.chains), names.element], outlet),
    choose(row) {
      names.set(row);
      load({ name: row.name }, (data) => plots(data, row));
    },
  };
}

function legend(chains) {
  const entries = Array.from({ length: chains }, (_, chain) => h(`li.${chainClass(chain)}`, `Chain ${chain}`));
  return chains <= MAX_IN_LEGEND && h("ul.legend", { "aria-hidden": "true" }, entries);
}

function plots(data, row) {
  const omitted = `${counted(data.non_finite, "draw")} of ${data.name} cannot be plotted: infinite or undefined.`;
  const note = data.non_finite > 0 && h("p.note", omitted);
  if (!data.histogram) return h("p.empty", omitted);
  if (data.constant !== null) {
    return [
      h("p.empty", `Every ${note ? "finite " : ""}draw of ${data.name} is ${row.dates?.q50 ?? figure(data.constant)}.`),
      note,
    ];
  }
  return [tracePlot(data, row), densityPlot(data, row), rankPlot(data), autocorrelationPlot(data), note];
}
