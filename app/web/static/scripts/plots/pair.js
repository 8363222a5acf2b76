// One element against another, with divergences marked.

import { h } from "../dom.js";
import { counted } from "../format.js";
import { chart, dots, frame, rectangles } from "./chart.js";
import { binCentre, timeStepOf } from "./scales.js";

const SHADES = 12;
/** Up to this many draws, cells are drawn as the dots of a scatter plot. More would blot it, and so become tiles. */
const MAX_DRAWS_AS_DOTS = 20_000;

export function pairPlot(data, across, up) {
  if (!data.x) return h("p.empty", "No draw is finite in both.");
  const divergences = total(data.divergent);
  const hint = [
    "Stronger colour means more draws.",
    divergences > 0 && ` Red marks ${counted(divergences, "divergence")}: where they gather, the sampler has trouble.`,
    data.outside > 0 && ` The axes leave out ${counted(data.outside, "draw")}.`,
  ];
  return chart({ description: `${up.name} against ${across.name}`, hint, height: 340 }, (width, height) => {
    const titled = (bins, { name, dates }) => ({
      ...bins,
      title: bins.logarithmic ? `${name} (log scale)` : name,
      time: !bins.logarithmic && timeStepOf({ dates }),
    });
    const { x, y, left, right, top, bottom, axes } = frame(width, height, titled(data.x, across), titled(data.y, up));
    const centre = ([i, j]) => [x(binCentre(data.x, i)), y(binCentre(data.y, j))];
    // Tiles end on whole pixels, or seams would show between them.
    const acrossEdge = (bin) => Math.round(left + (bin * (right - left)) / data.x.count);
    const upEdge = (bin) => Math.round(bottom - (bin * (bottom - top)) / data.y.count);
    const tile = ([i, j]) => [acrossEdge(i), upEdge(j), acrossEdge(i + 1) - acrossEdge(i), upEdge(j + 1) - upEdge(j)];

    const asTiles = total(data.cells) > MAX_DRAWS_AS_DOTS || data.x.whole || data.y.whole;
    const lightest = asTiles ? 0.15 : 0.35;
    const layers = byShade(data.cells).map((cells, shade) => {
      const layer = asTiles ? rectangles("tiles", cells.map(tile)) : dots("scatter", cells.map(centre));
      layer.setAttribute("opacity", lightest + ((1 - lightest) * shade) / (SHADES - 1));
      return layer;
    });
    return [axes, layers, dots("divergent", byShade(data.divergent).flat().map(centre))];
  });
}

/** The `[column, row]` of each cell, in groups from the fewest draws to the most. */
function byShade({ x, y, counts }) {
  const peak = counts.reduce((most, each) => Math.max(most, each), 1);
  const groups = Array.from({ length: SHADES }, () => []);
  counts.forEach((each, at) => groups[Math.ceil(SHADES * Math.sqrt(each / peak)) - 1].push([x[at], y[at]]));
  return groups;
}

function total(cells) {
  return cells.counts.reduce((sum, each) => sum + each, 0);
}
