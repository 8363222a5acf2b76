// Figures as text. They are written one way in every locale, as they are in a job and in the server's messages.

const MISSING = "–";
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function count(value) {
  return value === null ? MISSING : withMinus(WHOLE.format(value));
}

export function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function fixed(value, decimals) {
  if (value === null) return MISSING;
  return Math.abs(value) < 1e9 ? withMinus(value.toFixed(decimals)) : figure(value);
}

export function percent(share) {
  if (share === null) return MISSING;
  return `${(100 * share).toFixed(share > 0 && share < 0.1 ? 1 : 0)}%`;
}

/** `value` down to the decimal place of `unit`'s first digit. With no unit, to at most six significant digits. */
export function figure(value, unit) {
  if (value === null) return MISSING;
  if (value === 0) return "0";
  if (!unit) return withMinus(String(Number.isSafeInteger(value) ? value : Number(value.toPrecision(6))));
  const [magnitude, place] = [Math.abs(value), unit].map((each) => Math.floor(Math.log10(each) + 1e-9));
  if (magnitude < 7 && (place >= -6 || (magnitude >= -3 && place >= -15))) {
    return withMinus(value.toFixed(Math.max(0, -place)));
  }
  return withMinus(value.toExponential(Math.min(16, Math.max(0, magnitude - place))).replace("e+", "e"));
}

/** A figure from a row of the summary, to the digits that its spread makes worth reading. */
export function estimate(row, field) {
  if (row.dates) return row.dates[field] ?? date(row[field], /T/.test(row.dates.q50));
  const quantiles = [row.q2_5, row.q50, row.q97_5];
  if (field !== "mean" && quantiles.every(Number.isSafeInteger)) return figure(row[field]);
  // A long tail inflates the sd, and would round away the figures on the short side.
  const shortSide = Math.min(row.q50 - row.q2_5 || Infinity, row.q97_5 - row.q50 || Infinity);
  const spread = Math.min(row.sd ?? Infinity, Math.max(shortSide, Math.abs(row[field])));
  return figure(row[field], Number.isFinite(spread) ? spread / 30 : 0);
}

export function estimateWithInterval(row) {
  if (isChance([row])) return `true with a chance of ${chance(row.mean)}`;
  return `${estimate(row, "q50")} (${estimate(row, "q2_5")} to ${estimate(row, "q97_5")})`;
}

/** Draws never show certainty. */
export function chance(share) {
  return share > 0.99 ? "over 99%" : share < 0.01 ? "under 1%" : percent(share);
}

/** Whether one variable's rows are of draws that are all 0 or 1. Only then is the variance `mean * (1 - mean)`. */
export function isChance(rows) {
  const isBinary = ({ mean, sd, q2_5, q50, q97_5 }) =>
    mean !== null &&
    [q2_5, q97_5, q50].every((each) => each >= 0 && each <= 1) &&
    Math.abs(sd ** 2 - mean * (1 - mean)) <= 0.01 * mean * (1 - mean) &&
    [q2_5, q97_5, q50].filter(Number.isInteger).length >= 2;
  return rows.every(isBinary) && rows.some(({ sd }) => sd > 0);
}

/** Seconds since 1970, in UTC. */
export function date(seconds, withTime = false) {
  const text = seconds === null ? null : new Date(1000 * (withTime ? seconds : seconds + 43_200)).toJSON();
  return text?.slice(0, withTime ? 16 : 10).replace("T", " ") ?? MISSING;
}

/** `a[Hennepin]` as `["a", "Hennepin"]`, and `mu` as `["mu"]`. */
export function splitName(name) {
  return /^(.+?)\[(.*)\]$/s.exec(name)?.slice(1) ?? [name];
}

export function duration(seconds) {
  if (seconds < 0.9995) return `${(1000 * seconds).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  const minutes = Math.floor(whole / 60);
  return minutes < 60 ? `${minutes} min ${whole % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, size)) / 3));
  return `${Number((size / 1000 ** power).toPrecision(3))} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}

export function moment(timestamp) {
  return MOMENT.format(new Date(timestamp));
}

export function jobName(job) {
  return job.label?.trim() || job.formula || `${job.fit_id ? "Prediction" : "Job"} ${job.id.slice(0, 8)}`;
}

/** Its family and formula, less what its name says already. */
export function jobSubject(job) {
  const parts = [
    job.family,
    job.likelihood,
    !jobName(job).includes(job.formula) && job.formula,
    job.by && `for each ${job.by}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

function withMinus(text) {
  return text.replace(/^-(?=[0.]+$)/, "").replaceAll("-", "−");
}
