// Has the server check a job while it is being written.

import { json } from "./api.js";

const PAUSE_MILLISECONDS = 350;
const RETRY_MILLISECONDS = 2000;

/** A function that takes a job's text, or null for none. Only its latest call counts. */
export function checker(signal, { onSound, onFaults, onUnchecked }) {
  let timer, latest;

  async function validate(body) {
    latest = new AbortController();
    const either = AbortSignal.any([signal, latest.signal]);
    try {
      onSound(await json("validate", { method: "POST", body, signal: either }));
    } catch (error) {
      if (either.aborted) return;
      if (error.faults?.length) onFaults(error.faults);
      else onUnchecked(error.message);
      if (error.transient) timer = setTimeout(validate, RETRY_MILLISECONDS, body);
    }
  }

  return (body) => {
    clearTimeout(timer);
    latest?.abort();
    if (body !== null) timer = setTimeout(validate, timer ? PAUSE_MILLISECONDS : 0, body);
  };
}
