// Each chain's draws in order.

import { count } from "../format.js";
import { chainClass, chart, frame, polyline, rectangles } from "./chart.js";
import { domainOf, timeStepOf } from "./scales.js";

/** Up to this many draws in a stretch, a line through its extremes looks like a line through every draw. */
const MAX_STRETCH_AS_LINE = 10;

export function tracePlot({ name, draws, trace, histogram }, row) {
  const { stretch, low, mean, high, divergent } = trace;
  const asBands = stretch > MAX_STRETCH_AS_LINE;
  const hint = [
    "Sound chains overlap, and neither drift nor stick.",
    asBands && ` Lines and bands are the mean and range of each ${count(stretch)} draws.`,
    divergent.length > 0 && " Red ticks mark divergences.",
  ];
  return chart({ title: `Trace of ${name}`, hint }, (width, height) => {
    const across = { lower: 0, upper: Math.max(1, draws), whole: true };
    const up = { ...domainOf([low, high].flat(2)), whole: histogram.bins.whole, time: timeStepOf(row) };
    const { x, y, bottom, axes } = frame(width, height, across, up);
    const place = (index) => x(Math.min(index * stretch, draws));
    const through = (values, shift) => values.map((value, index) => value !== null && [place(index + shift), y(value)]);

    function zigzag(chain) {
      const [lows, highs] = [through(low[chain], 0.25), through(high[chain], 0.75)];
      const points = stretch === 1 ? lows : lows.flatMap((point, index) => [point, highs[index]]);
      return polyline(`thread.${chainClass(chain)}`, points);
    }

    function band(chain) {
      const outline = [...through(high[chain], 0.5), ...through(low[chain], 0.5).reverse()];
      return polyline(`band.${chainClass(chain)}`, outline.filter(Boolean));
    }

    const means = asBands && mean.map((values, chain) => polyline(`thread.${chainClass(chain)}`, through(values, 0.5)));
    const marks = rectangles(
      "divergent",
      divergent.map((index) => [place(index + 0.5) - 0.75, bottom - 7, 1.5, 7]),
    );
    return [axes, low.map((_, chain) => (asBands ? band(chain) : zigzag(chain))), means, marks];
  });
}
