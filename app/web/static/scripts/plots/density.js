// The histogram of all the draws, with each chain's own over it.

import { counted, estimate } from "../format.js";
import { chainClass, chart, dots, frame, polyline, rectangles } from "./chart.js";
import { binCentre, timeStepOf } from "./scales.js";

export function densityPlot({ name, chains, histogram }, row) {
  const { bins, counts, outside } = histogram;
  const pooled = counts[0].map((_, bin) => counts.reduce((sum, chain) => sum + chain[bin], 0) / chains);
  const curves = bins.whole ? counts : counts.map(smoothed);
  const hint = [
    `The 95% interval is shaded: ${estimate(row, "q2_5")} to ${estimate(row, "q97_5")}.`,
    ` The chains' ${bins.whole ? "dots" : "lines"} should match.`,
    outside > 0 && ` The axis leaves out ${counted(outside, "draw")} far in the tails.`,
  ];
  return chart({ title: `Density of ${name}`, hint }, (width, height) => {
    const up = { lower: 0, upper: 1.03 * Math.max(...pooled, ...curves.flat()), bare: true };
    const { x, y, left, right, bottom, axes } = frame(width, height, { ...bins, time: timeStepOf(row) }, up);
    const step = (right - left) / bins.count;
    const gap = bins.whole ? step * 0.2 : Math.min(1, step * 0.15);
    const bars = pooled.map((value, bin) => [left + bin * step + gap / 2, y(value), step - gap, bottom - y(value)]);
    const inInterval = ([start, , barWidth]) => start + barWidth >= x(row.q2_5) && start <= x(row.q97_5);
    const overlays = curves.map((values, chain) => {
      const points = values.map((value, bin) => [x(binCentre(bins, bin)), y(value)]);
      return bins.whole ? dots(chainClass(chain), points) : polyline(`curve.${chainClass(chain)}`, points);
    });
    return [rectangles("pooled", bars), rectangles("pooled", bars.filter(inInterval)), axes, overlays];
  });
}

/** One chain has few draws to a bin, so each bin is averaged with its neighbours. The total stays the same. */
function smoothed(counts) {
  return counts.map((value, bin) => ((counts[bin - 1] ?? value) + 2 * value + (counts[bin + 1] ?? value)) / 4);
}
