// One element against another, with divergences marked.

import { h } from "../dom.js";
import { counted } from "../format.js";
import { chart, dots, frame, rectangles } from "./chart.js";
import { binCentre } from "./scales.js";

const SHADES = 12;
/** Up to this many draws, cells are drawn as the dots of a scatter plot. More would blot it, and so become tiles. */
const MAX_DRAWS_AS_DOTS = 20_000;

export function pairPlot(data, xName, yName) {
  if (!data.x) return h("p.empty", "No draw is finite in both.");
  const divergences = total(data.divergent);
  const hint = [
    "Stronger colour means more draws.",
    divergences > 0 && ` Red marks ${counted(divergences, "divergence")}: where they gather, the sampler has trouble.`,
    data.outside > 0 && ` The axes leave out ${counted(data.outside, "draw")}.`,
  ];
  return chart({ description: `${yName} against ${xName}`, hint, height: 340 }, (width, height) => {
    const titled = (bins, name) => ({ ...bins, title: bins.logarithmic ? `${name} (log scale)` : name });
    const { x, y, left, right, top, bottom, axes } = frame(width, height, titled(data.x, xName), titled(data.y, yName));
    const centres = (cells) => cells.x.map((bin, at) => [x(binCentre(data.x, bin)), y(binCentre(data.y, cells.y[at]))]);
    const [across, up] = [(right - left) / data.x.count, (bottom - top) / data.y.count];
    const tile = ([centreX, centreY]) => [centreX - across / 2, centreY - up / 2, across, up];

    const peak = data.cells.counts.reduce((most, each) => Math.max(most, each), 1);
    const asTiles = total(data.cells) > MAX_DRAWS_AS_DOTS || data.x.whole || data.y.whole;
    const byShade = Array.from({ length: SHADES }, () => []);
    centres(data.cells).forEach((centre, at) => {
      byShade[Math.ceil(SHADES * Math.sqrt(data.cells.counts[at] / peak)) - 1].push(centre);
    });
    const lightest = asTiles ? 0.15 : 0.35;
    const layers = byShade.map((points, shade) => {
      const layer = asTiles ? rectangles("tiles", points.map(tile)) : dots("scatter", points);
      layer.setAttribute("opacity", lightest + ((1 - lightest) * shade) / (SHADES - 1));
      return layer;
    });
    return [axes, layers, dots("divergent", centres(data.divergent))];
  });
}

function total(cells) {
  return cells.counts.reduce((sum, each) => sum + each, 0);
}
