// Draws one panel of the server's picture: marks along an axis of numbers or times, or in labelled rows.

import { h, svg } from "../dom.js";
import { figure } from "../format.js";
import { prose } from "../widgets.js";
import {
  CHARACTER_WIDTH,
  chainClass,
  chart,
  dots,
  frame,
  line,
  polyline,
  rectangles,
  shortened,
  text,
} from "./chart.js";
import { domainOf, logarithmicAxis, timeStep } from "./scales.js";

/** Below this width, a row's label goes above its bar, where it has the whole width. */
const NARROW = 640;
const RANGE_WIDTH = 27 * CHARACTER_WIDTH;
/** Points are drawn smaller past each of these counts. */
const [FEW, CROWD] = [30, 200];
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

export function panelPlot(panel) {
  const isRows = panel.at.scale === "labels";
  const isLow = panel.layers.every(({ mark }) => mark === "bars");
  const height = (width) => {
    if (isRows) return 46 + panel.at.labels.length * rowHeight(panel, width);
    return isLow ? 150 : width < NARROW ? 280 : 380;
  };
  const draw = (width, full) => (isRows ? inRows : along)(panel, width, full);
  const options = { title: panel.title, legend: legend(panel), hint: prose(panel.caption) };
  return chart({ ...options, height }, draw);
}

function along(panel, width, height) {
  const places = panel.layers.flatMap(({ at }) => at);
  const [across, position] = acrossAxis(panel, places);
  // A fixed margin lines up the panels of one picture.
  const { x, y, left, right, axes } = frame(width, height, across, valueDomain(panel), 48);
  const marks = panel.layers.map((layer) => {
    const point = (values) => (at, index) => values[index] !== null && [x(position(at)), y(values[index])];
    const [values, lows, highs] = [layer.value, layer.low, layer.high].map((each) =>
      each.length > 0 ? layer.at.map(point(each)) : [],
    );
    const band = () => polyline("shade", [...highs, ...lows.toReversed()].filter(Boolean));
    const drawn = {
      rule: () => line("expected", left, y(layer.value[0]), right, y(layer.value[0])),
      band,
      line: () => [band(), values.length > 1 ? polyline("fit", values) : intervals(values, lows, highs)],
      steps: () =>
        polyline(
          "stairs",
          values.flatMap((end, index) => (index ? [[end[0], values[index - 1][1]], end] : [end])),
        ),
      intervals: () => intervals(values, lows, highs),
      bars: () => bars(values, y(0), right - left),
    }[layer.mark];
    return group(panel, layer, drawn ? drawn() : points(layer, values.filter(Boolean), false));
  });
  return [axes, marks];
}

function inRows(panel, width, height) {
  const { labels } = panel.at;
  const [isNarrow, ranges] = [width < NARROW, rangeTexts(panel)];
  const room = isNarrow
    ? 0
    : Math.min(0.35 * width, CHARACTER_WIDTH * (2 + Math.max(...labels.map((each) => each.length))));
  const up = { lower: labels.length - 0.5, upper: -0.5, bare: true };
  const across = { ...valueDomain(panel), title: panel.value.title };
  const plotWidth = width - (!isNarrow && ranges ? RANGE_WIDTH : 0);
  const { x, y, top, bottom, axes, acrossTicks } = frame(plotWidth, height, across, up, isNarrow ? 8 : room + 16);
  const [lanes, labelHeight] = [laneCount(panel), isNarrow ? 18 : 0];
  const lane = (rowHeight(panel, width) - labelHeight - 8) / lanes;
  const middle = (at, series) => y(at) + labelHeight / 2 + (lanes > 1 ? (series - (lanes - 1) / 2) * lane : 0);

  const marks = panel.layers.map((layer) => {
    if (layer.mark === "rule") return line("expected", x(layer.value[0]), top, x(layer.value[0]), bottom);
    const spread = layer.mark === "intervals" || layer.at.length <= labels.length ? 0 : 0.7 * lane;
    const shift = (index) => (((index * GOLDEN_RATIO) % 1) - 0.5) * spread;
    const point = (value, index) => value !== null && [x(value), middle(layer.at[index], layer.series) + shift(index)];
    const [values, lows, highs] = [layer.value, layer.low, layer.high].map((each) => each.map(point));
    const drawn =
      layer.mark === "intervals" ? intervals(values, lows, highs) : points(layer, values.filter(Boolean), true);
    return group(panel, layer, drawn);
  });
  const fits = (label, at) => (label.length + (ranges?.[at]?.length ?? 0)) * CHARACTER_WIDTH < width;
  const hasRoom = !isNarrow || labels.every(fits);
  const names = labels.map((label, at) => {
    const base = isNarrow ? y(at - 0.5) + 15 : y(at) + 4;
    return svg(
      "g.row",
      lanes > 1 && at > 0 && line("grid", 0, y(at - 0.5), width, y(at - 0.5)),
      svg("title", [label, ranges?.[at]].filter(Boolean).join(": ")),
      isNarrow ? text(shortened(label, width), 0, base, "start") : text(shortened(label, room), room + 2, base, "end"),
      ranges?.[at] && hasRoom && text(ranges[at], width, base, "end"),
    );
  });
  return [acrossTicks.map(({ value }) => line("grid", x(value), top, x(value), bottom)), axes, marks, names];
}

/** Series that share rows each get a lane within them. */
function laneCount({ layers, series }) {
  const places = layers.filter(({ mark }) => mark === "intervals").flatMap(({ at }) => at);
  return new Set(places).size < places.length || layers.some(({ mark }) => mark === "points") ? series.length || 1 : 1;
}

function rowHeight(panel, width) {
  const lane = panel.layers.some(({ mark }) => mark === "points") ? 26 : 18;
  return 8 + laneCount(panel) * (panel.at.labels.length < 5 ? 1.5 : 1) * lane + (width < NARROW ? 18 : 0);
}

/** Each row's figures, if it has just one estimate. */
function rangeTexts(panel) {
  if (laneCount(panel) > 1 || panel.value.scale === "time") return null;
  const [factor, unit, texts] = [...(panel.value.scale === "share" ? [100, "%"] : [1, ""]), []];
  for (const { at, value, low, high } of panel.layers.filter(({ mark }) => mark === "intervals")) {
    at.forEach((row, index) => {
      const [middle, from, to] = [value, low, high].map((each) => each[index] ?? null);
      const digits = from === null || to === null ? 0.1 : (factor * (to - from)) / 30;
      const write = (each) => (each === null ? "–" : figure(factor * each, digits) + unit);
      texts[row] = from === to ? write(middle) : `${write(middle)} (${write(from)} to ${write(to)})`;
    });
  }
  return texts;
}

function acrossAxis({ at, layers }, places) {
  const logarithmic = at.scale === "logarithmic" && logarithmicAxis(places);
  if (logarithmic) return [{ ...logarithmic.domain, title: `${at.title} (log scale)` }, logarithmic.position];
  const isHistogram = layers.length > 1 && layers[0].mark === "bars";
  const room = isHistogram ? (layers[0].at[1] - layers[0].at[0] || 1) / 2 : 0;
  const domain = domainOf(places.flatMap((place) => [place - room, place + room]));
  return [
    { ...domain, title: at.title, whole: at.scale === "whole", time: at.scale === "time" && timeStep(places) },
    (place) => place,
  ];
}

function valueDomain({ layers, value }) {
  const values = layers.flatMap((layer) => [...layer.value, ...layer.low, ...layer.high]);
  const fromZero = layers.some(({ mark }) => mark === "bars" || mark === "steps");
  const time = value.scale === "time" ? timeStep(values) : 0;
  const domain = domainOf(
    fromZero ? [0, ...values] : time ? values.flatMap((each) => [each - time, each + time]) : values,
  );
  const share = value.scale === "share";
  return { ...domain, lower: fromZero ? 0 : domain.lower, title: value.title, share, time };
}

function group(panel, { mark, series }, content) {
  const isData = series === null && ["points", "above", "below", "steps"].includes(mark);
  const isCompared = mark === "bars" && panel.layers.length > 1;
  return svg(`g.${isData || isCompared ? "data" : chainClass(series ?? 0)}`, { "data-mark": mark }, content);
}

function intervals(values, lows, highs) {
  const spans = lows.map((low, index) => low && highs[index] && line("span", ...low, ...highs[index]));
  return [spans, dots("median", values.filter(Boolean))];
}

/** A censored row is a triangle that points to where its true value lies. */
function points({ mark }, places, isSideways) {
  if (mark === "points")
    return places.map((place) =>
      svg("circle.point", { cx: place[0], cy: place[1], r: places.length > CROWD ? 2 : places.length > FEW ? 3 : 4 }),
    );
  const reach = mark === "above" ? 7 : -7;
  const outline = isSideways ? `m0 -4v8l${reach} -4z` : `m-4 0h8l-4 ${-reach}z`;
  return svg("path.censored", { d: places.map(([x, y]) => `M${x} ${y}${outline}`).join("") });
}

function bars(tops, base, room) {
  const gaps = tops.slice(1).map(([x], index) => x - tops[index][0]);
  const width = Math.max(2, 0.85 * Math.min(room / 12, ...gaps));
  return rectangles(
    "bars",
    tops.map(([x, y]) => [x - width / 2, y, width, base - y]),
  );
}

function legend(panel) {
  const named = new Map(panel.layers.filter(({ name }) => name).map((layer) => [layer.name, layer]));
  const kinds = [...named.values()].map(({ name, mark }) => h("li.key", { "data-mark": mark }, name));
  const series = panel.series.map((name, at) => h(`li.${chainClass(at)}`, name));
  return series.length + kinds.length > 1 && h("ul.legend", series, kinds.length > 1 && kinds);
}
