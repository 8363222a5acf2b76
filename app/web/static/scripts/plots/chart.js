// What every plot shares: a captioned SVG that is drawn to its width, with axes. Colours are all in plots.css.

import { fill, h, svg } from "../dom.js";
import { scale, ticks } from "./scales.js";

export const CHARACTER_WIDTH = 7;
const CHAIN_COLOURS = 8;

export function chainClass(chain) {
  return `chain-${chain % CHAIN_COLOURS}`;
}

/**
 * `draw(width, height)` gives the SVG's children. It is called again when the width changes, so that text keeps its
 * size. `height` may be a function of the width.
 */
export function chart({ title, description = title, legend, hint, height = 200 }, draw) {
  const heightAt = typeof height === "function" ? height : () => height;
  const picture = svg("svg", { role: "img", "aria-label": description, height: heightAt(innerWidth) });
  let drawnWidth;

  function redraw(width) {
    picture.setAttribute("height", heightAt(width));
    fill(picture, draw(width, heightAt(width)));
  }

  const holder = h("div", picture);
  const observer = new ResizeObserver(([{ contentRect }]) => {
    if (!holder.isConnected) observer.disconnect();
    // The height must not change while sizes are being observed, so the drawing waits for the next frame.
    else if (contentRect.width > 0 && contentRect.width !== drawnWidth) {
      drawnWidth = contentRect.width;
      requestAnimationFrame(() => redraw(drawnWidth));
    }
  });
  observer.observe(holder);
  return h("figure", title && h("h3", title), legend, holder, h("figcaption.note", hint));
}

/**
 * The plotting area for two domains, as scales `x` and `y`, its edges, and its `axes` to draw first.
 * A domain may have a `title`. If the vertical one is `bare`, it has no ticks, and `left` is the room for labels.
 */
export function frame(width, height, across, up, left = 4) {
  const [top, bottom] = [up.title ? 24 : 6, height - (across.title ? 38 : 22)];
  const upTicks = up.bare ? [] : ticks(up, Math.max(3, (bottom - top) / 28));
  left = Math.max(left, widest(upTicks) + 8);
  const right = width - 8;
  const [x, y] = [scale(across, left, right), scale(up, bottom, top)];
  const room = Math.max(56, widest(ticks(across, 6)) + 24);
  const acrossTicks = across.bare ? [] : ticks(across, Math.max(2, (right - left) / room));
  const axes = [
    upTicks.map(({ value, label }) => [
      line("grid", left, y(value), right, y(value)),
      text(label, left - 8, y(value) + 4, "end"),
    ]),
    acrossTicks.map(({ value, label }) => {
      const half = (label.length * CHARACTER_WIDTH) / 2;
      const within = Math.min(Math.max(x(value), half), width - half);
      return [line("axis", x(value), bottom, x(value), bottom + 4), text(label, within, bottom + 17, "middle")];
    }),
    line("axis", left, bottom, right, bottom),
    across.title && text(shortened(across.title, right - left), (left + right) / 2, height - 4, "middle"),
    up.title && text(shortened(up.title, width), 0, 12, "start"),
  ];
  return { x, y, left, right, top, bottom, axes, acrossTicks };
}

export function line(kind, x1, y1, x2, y2) {
  return svg(`line.${kind}`, { x1, y1, x2, y2 });
}

export function text(content, x, y, anchor) {
  return svg("text", { x, y, "text-anchor": anchor }, content);
}

/** A line through `[x, y]` pixels. It breaks at each null. */
export function polyline(classes, points) {
  const steps = points.map((point, index) => (point ? `${points[index - 1] ? "L" : "M"}${at(...point)}h0` : ""));
  return svg(`path.${classes}`, { d: steps.join("") });
}

/** Many `[x, y, width, height]` rectangles as one element. */
export function rectangles(classes, boxes) {
  const outlines = boxes.map(([x, y, width, height]) => `M${at(x, y)}h${width}v${height}h${-width}z`);
  return svg(`path.${classes}`, { d: outlines.join("") });
}

/** Many `[x, y]` dots as one element: lines of no length, with round ends. */
export function dots(classes, points) {
  return svg(`path.dots.${classes}`, { d: points.map((point) => `M${at(...point)}h0`).join("") });
}

/** Cut in the middle to fit `pixels`, since the names in an array differ at their end. */
export function shortened(name, pixels) {
  const [characters, half] = [[...name], Math.floor((pixels / CHARACTER_WIDTH - 1) / 2)];
  if (characters.length * CHARACTER_WIDTH <= pixels) return name;
  return [...characters.slice(0, half), "…", ...characters.slice(-half)].join("");
}

function at(x, y) {
  return `${x.toFixed(1)} ${y.toFixed(1)}`;
}

function widest(axisTicks) {
  return CHARACTER_WIDTH * Math.max(0, ...axisTicks.map(({ label }) => label.length));
}
