// Fetches the data for a plot.

import { json, pause } from "../api.js";
import { fill, h } from "../dom.js";

const RETRY_MILLISECONDS = 3000;

/** A function that fetches `path` with a query, and fills `outlet` from the answer. Only its latest call counts. */
export function loader(outlet, path, signal) {
  let latest;
  return async function load(query, draw) {
    latest?.abort();
    latest = new AbortController();
    const either = AbortSignal.any([signal, latest.signal]);
    outlet.ariaBusy = true;
    try {
      fill(outlet, draw(await json(path, { query, signal: either })));
    } catch (error) {
      if (either.aborted) return;
      const again = h("button", { onclick: () => load(query, draw) }, "Try again");
      fill(outlet, h("div.empty", h("p.error", { role: "alert" }, error.message), again));
      if (error.transient) pause(RETRY_MILLISECONDS).then(() => either.aborted || load(query, draw));
    }
    outlet.ariaBusy = false;
  };
}
