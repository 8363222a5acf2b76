// Maps values to pixels, and chooses the ticks of an axis.

import { count, figure } from "../format.js";

/** A domain is `{lower, upper}`. It may be of `whole` numbers, or hold the logarithms of a `logarithmic` axis. */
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
export function ticks({ lower, upper, whole, logarithmic }, most) {
  const step = roundStep(Math.max((upper - lower) / most, whole || logarithmic ? 1 : 0));
  const first = Math.ceil(lower / step);
  const length = Math.min(Math.floor(upper / step) - first + 1, 2 * most) || 0;
  return Array.from({ length }, (_, index) => {
    const value = (first + index) * step;
    if (logarithmic) return { value, label: figure(10 ** value, 10 ** value) };
    return { value, label: step >= 1000 && Math.abs(value) < 1e7 ? count(value) : figure(value, step) };
  });
}

/** The value at the middle of one of the server's bins. */
export function binCentre({ lower, upper, count }, index) {
  return lower + ((index + 0.5) / count) * (upper - lower);
}

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}
