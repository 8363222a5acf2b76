// The median and 95% interval of several elements, on one axis.

import { svg } from "../dom.js";
import { estimate } from "../format.js";
import { CHARACTER_WIDTH, chart, dots, frame, line, shortened, text } from "./chart.js";
import { domainOf } from "./scales.js";

const FULL_HEIGHT = 340;
const MAX_ROW_HEIGHT = 120;

export function intervalPlot(rows, chosen) {
  const hint = "Each dot is a median, and each bar holds 95% of the draws. The plot follows the name chosen above.";
  const height = Math.min(FULL_HEIGHT, 30 + rows.length * MAX_ROW_HEIGHT);
  return chart({ description: "Medians and 95% intervals", hint, height }, (width) => {
    const across = domainOf(rows.flatMap((row) => [row.q2_5, row.q50, row.q97_5]));
    const room = Math.min(0.4 * width, CHARACTER_WIDTH * Math.max(...rows.map((row) => row.name.length)));
    const up = { lower: rows.length - 0.5, upper: -0.5, bare: true };
    const { x, y, top, bottom, axes, acrossTicks } = frame(width, height, across, up, room + 14);
    const grid = acrossTicks.map(({ value }) => line(value ? "grid" : "expected", x(value), top, x(value), bottom));
    const intervals = rows.map((row, index) => {
      const [lower, median, upper] = ["q2_5", "q50", "q97_5"].map((field) => estimate(row, field));
      return svg(
        row === chosen ? "g.interval.chosen" : "g.interval",
        svg("title", `${row.name}: ${median} (${lower} to ${upper})`),
        text(shortened(row.name, room), room + 2, y(index) + 4, "end"),
        row.q2_5 !== null && row.q97_5 !== null && line("span", x(row.q2_5), y(index), x(row.q97_5), y(index)),
        row.q50 !== null && dots("median", [[x(row.q50), y(index)]]),
      );
    });
    return [grid, axes, intervals];
  });
}
