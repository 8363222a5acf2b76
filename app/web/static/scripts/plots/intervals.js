// The medians and 95% intervals of one variable's elements, on one axis.

import { isChance, splitName } from "../format.js";
import { panelPlot } from "./panel.js";

/** `whole` has every element, of which `rows` are drawn. Their shared name is the title, so the labels have room. */
export function intervalPlot(rows, whole) {
  const [variable] = splitName(rows[0].name);
  const areChances = isChance(whole);
  const column = (field) => rows.map((row) => row[field]);
  const marks = areChances
    ? { value: column("mean"), low: [], high: [] }
    : { value: column("q50"), low: column("q2_5"), high: column("q97_5") };
  const layers = [{ mark: "intervals", name: "", series: null, at: rows.map((_, at) => at), ...marks }];
  const spansZero = marks.low.some((each) => each < 0) && marks.high.some((each) => each > 0);
  if (areChances || spansZero)
    layers.unshift({ mark: "rule", name: "", series: null, at: [], value: [0], low: [], high: [] });
  return panelPlot({
    title: `${areChances ? "Chances" : "Intervals"} of ${variable}`,
    caption: areChances
      ? "Each dot is the share of the draws in which it is true."
      : "Each dot is a median, and each bar holds 95% of the draws.",
    at: { scale: "labels", labels: rows.map(({ name }) => splitName(name)[1] ?? name) },
    value: { title: variable, scale: areChances ? "share" : rows[0].dates ? "time" : "number" },
    series: [],
    layers,
  });
}
