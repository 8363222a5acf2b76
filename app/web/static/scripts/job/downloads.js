// Saving a job's draws, or a batch's summary.

import { address, call } from "../api.js";
import { h } from "../dom.js";
import { storedKey } from "../key.js";
import { attempt, errorOutlet, save, section } from "../widgets.js";

const FORMATS = [
  ["csv", "CSV", "A row for each draw, for spreadsheets and R."],
  ["json", "JSON", "Each variable by chain and draw."],
  ["arrow", "Arrow", "The CSV's columns in binary, for pandas, Polars and DuckDB."],
  ["netcdf", "NetCDF", "For ArviZ, with the sampler's statistics and the observed data."],
];
const SUMMARY_FORMATS = [
  ["csv", "CSV", "A row for each estimate of each group, for spreadsheets and R."],
  ["json", "JSON", "The same rows, as objects."],
  ["arrow", "Arrow", "The CSV's columns in binary, for pandas, Polars and DuckDB."],
];

export function downloads(job) {
  const isBatch = Boolean(job.result.groups);
  const path = `jobs/${job.id}/${isBatch ? "summary" : "samples"}`;
  const errors = errorOutlet();
  const entries = (isBatch ? SUMMARY_FORMATS : FORMATS).map(([format, title, use]) => {
    // A link streams to the disk, but cannot carry a key.
    const control = storedKey()
      ? h("button", { onclick: attempt(errors, () => fetchAndSave(path, format)) }, title)
      : h("a.button", { href: address(path, { format }), download: true }, title);
    return h("li", control, h("span.quiet", use));
  });
  return section(`Download the ${isBatch ? "summary" : "draws"}`, null, h("ul.downloads", entries), errors);
}

async function fetchAndSave(path, format) {
  const response = await call(path, { query: { format } });
  const [, name] = /filename="(.+)"/.exec(response.headers.get("Content-Disposition"));
  const blob = await response.blob().catch(() => {
    throw new Error(`The download broke off, or is more than the browser can hold. Fetch ${response.url} with curl.`);
  });
  save(blob, name);
}
