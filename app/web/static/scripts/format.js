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
  const quantiles = [row.q2_5, row.q50, row.q97_5];
  if (field !== "mean" && quantiles.every(Number.isSafeInteger)) return figure(row[field]);
  // A long tail inflates the sd, and would round away the figures on the short side.
  const shortSide = Math.min(row.q50 - row.q2_5 || Infinity, row.q97_5 - row.q50 || Infinity);
  const spread = Math.min(row.sd ?? Infinity, Math.max(shortSide, Math.abs(row[field])));
  return figure(row[field], Number.isFinite(spread) ? spread / 30 : 0);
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
  return job.label?.trim() || `${job.fit_id ? "Prediction" : "Job"} ${job.id.slice(0, 8)}`;
}

function withMinus(text) {
  return text.replace(/^-(?=[0.]+$)/, "").replaceAll("-", "−");
}
