// Maps values to pixels, and chooses the ticks of an axis.

import { count, figure } from "../format.js";

const DAY = 86_400;
const TIME_STEPS = [1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, 12 * 3600, DAY, 2 * DAY, 7 * DAY, 14 * DAY];
const MONTH = 30.44 * DAY;

/**
 * A domain is `{lower, upper}`. It may be of `whole` numbers, of a `share`, or hold the logarithms of a `logarithmic`
 * axis. One of seconds since 1970 has its finest step as `time`.
 */
export function scale({ lower, upper }, from, to) {
  return (value) => from + ((value - lower) / (upper - lower)) * (to - from);
}

/** A domain around these values, ignoring nulls, with a little room on each side. */
export function domainOf(values) {
  let [lower, upper] = [Infinity, -Infinity];
  for (const value of values) {
    if (value !== null) [lower, upper] = [Math.min(lower, value), Math.max(upper, value)];
  }
  if (lower > upper) return { lower: 0, upper: 1 };
  const room = (upper - lower) * 0.04 || Math.abs(lower) / 10 || 1;
  return { lower: lower - room, upper: upper + room };
}

/** At most about `most` ticks at round values, as `{value, label}`. */
export function ticks({ lower, upper, whole, logarithmic, share, time, ticksOf }, most) {
  if (ticksOf) return ticksOf(most);
  if (time) return timeTicks(lower, upper, Math.max((upper - lower) / most, time));
  if (share) {
    const inPercent = ticks({ lower: 100 * lower, upper: 100 * upper }, most);
    return inPercent.map(({ value, label }) => ({ value: value / 100, label: `${label}%` }));
  }
  const step = roundStep(Math.max((upper - lower) / most, whole || logarithmic ? 1 : 0));
  const first = Math.ceil(lower / step);
  const length = Math.min(Math.floor(upper / step) - first + 1, 2 * most) || 0;
  return Array.from({ length }, (_, index) => {
    const value = (first + index) * step;
    if (logarithmic) return { value, label: figure(10 ** value, 10 ** value) };
    return { value, label: step >= 1000 && Math.abs(value) < 1e7 ? count(value) : figure(value, step) };
  });
}

/**
 * A `domain` of logarithms for these values, and each value's `position` on it. A 0 gets a place of its own on the
 * left. Null if they span less than a factor of ten, which a plain axis shows better.
 */
export function logarithmicAxis(values) {
  const { lower: least, upper: greatest } = values
    .filter((value) => value > 0)
    .reduce((ends, value) => ({ lower: Math.min(ends.lower, value), upper: Math.max(ends.upper, value) }), {
      lower: Infinity,
      upper: 0,
    });
  if (!(greatest >= 10 * least)) return null;
  const [from, to] = [least, greatest].map(Math.log10);
  const zero = from - Math.max(0.5, (to - from) / 5);
  const position = (value) => (value > 0 ? Math.log10(value) : zero);
  const ticksOf = (most) => {
    const powers = ticks({ lower: from - 1e-9, upper: to + 1e-9, logarithmic: true }, most);
    const thirds = [{ value: Math.floor(from) }, ...powers].map(({ value }) => 3 * 10 ** value);
    const between =
      2 * (to - from) + 1 > most ? [] : [...new Set(thirds)].filter((each) => each >= least && each <= greatest);
    const others = [...between, ...(values.includes(0) ? [0] : [])];
    return [...powers, ...others.map((each) => ({ value: position(each), label: figure(each, each) }))];
  };
  return { domain: { ...domainOf(values.map(position)), ticksOf }, position };
}

/** The finest step for an axis of these times: dates get no ticks between their days. */
export function timeStep(seconds) {
  return seconds.every((each) => each % DAY === 0) ? DAY : 1;
}

/** The same for a row of the summary, or 0 if it is not a time. */
export function timeStepOf({ dates }) {
  return !dates ? 0 : Object.values(dates).some((each) => each.includes("T")) ? 1 : DAY;
}

/** At whole hours, days, months or years, in UTC. */
function timeTicks(lower, upper, least) {
  const step = TIME_STEPS.find((each) => each >= least);
  const between = (first, last) => Array.from({ length: Math.max(0, last - first + 1) }, (_, index) => first + index);
  const written = (value, from, to) => new Date(1000 * value).toJSON()?.slice(from, to).replace("T", " ") ?? "";
  if (step) {
    const [from, to] = step >= DAY ? [0, 10] : step >= 60 ? [5, 16] : [11, 19];
    const values = between(Math.ceil(lower / step), Math.floor(upper / step)).map((each) => each * step);
    return values.map((value) => ({ value, label: written(value, from, to) }));
  }
  const months = [1, 2, 3, 6].find((each) => each * MONTH >= least) ?? 12 * roundStep(Math.max(1, least / MONTH / 12));
  const [first, last] = [lower, upper].map((each) => (1970 * 12 + each / MONTH) / months);
  return between(Math.floor(first), Math.ceil(last))
    .map((each) => Date.UTC(1970, each * months - 1970 * 12) / 1000)
    .filter((value) => value >= lower && value <= upper)
    .map((value) => ({ value, label: written(value, 0, months < 12 ? 7 : 4) }));
}

/** The value at the middle of one of the server's bins. */
export function binCentre({ lower, upper, count }, index) {
  return lower + ((index + 0.5) / count) * (upper - lower);
}

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}
