// How much each chain resembles itself some draws later.

import { chainClass, chart, frame, line, polyline } from "./chart.js";
import { domainOf } from "./scales.js";

export function autocorrelationPlot({ name, autocorrelation: { lags, values } }) {
  const hint = "How alike draws are, by the distance between them. It should soon fall to 0.";
  return chart({ title: `Autocorrelation of ${name}`, hint }, (width, height) => {
    const across = { lower: 0, upper: lags.at(-1) || 1, whole: true };
    const { x, y, left, right, axes } = frame(width, height, across, domainOf([-0.1, 1, ...values.flat()]));
    const curves = values.map((correlations, chain) => {
      const points = correlations.map((value, index) => value !== null && [x(lags[index]), y(value)]);
      return polyline(`curve.${chainClass(chain)}`, points);
    });
    return [axes, line("expected", left, y(0), right, y(0)), curves];
  });
}
