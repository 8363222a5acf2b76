// A row for each chain: where its draws rank among all the draws.

import { chainClass, chart, frame, line, rectangles, text } from "./chart.js";

const MIN_ROW_HEIGHT = 14;

export function rankPlot({ name, chains, draws, ranks }) {
  const hint = "Where each chain's draws rank among all. Sound chains stay level with the dashed line.";
  const options = { title: `Ranks of ${name}`, hint };
  return chart({ ...options, height: Math.max(200, 30 + chains * MIN_ROW_HEIGHT) }, (width, height) => {
    const across = { lower: 0, upper: 1, bare: true };
    const { y, left, right, bottom, axes } = frame(width, height, across, { lower: chains, upper: 0, bare: true }, 24);
    const [step, even] = [(right - left) / ranks[0].length, draws / ranks[0].length];
    const pixelsPerDraw = (0.88 * (y(1) - y(0))) / Math.max(1.25 * even, ...ranks.flat());
    const rows = ranks.map((counts, chain) => {
      const base = y(chain + 1);
      const bars = counts.map((value, bin) => [left + bin * step + 0.5, base, step - 1, -value * pixelsPerDraw]);
      return [
        rectangles(`bars.${chainClass(chain)}`, bars),
        line("expected", left, base - even * pixelsPerDraw, right, base - even * pixelsPerDraw),
        text(String(chain), left - 8, (base + y(chain)) / 2 + 6, "end"),
      ];
    });
    return [axes, rows, text("lowest", left, bottom + 17, "start"), text("highest", right, bottom + 17, "end")];
  });
}
