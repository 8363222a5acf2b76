// A job that is queued or running.

import { call, isUnfinished, json, pause } from "../api.js";
import { fill, h, setTitle } from "../dom.js";
import { percent } from "../format.js";
import { attempt, errorOutlet } from "../widgets.js";

const PHASES = {
  queued: ["Queue", "Waiting for a worker"],
  compiling: ["Compile", "Compiling the model"],
  starting: ["Start", "Finding where to start"],
  warmup: ["Warm up", "Tuning the sampler"],
  sampling: ["Sample", "Sampling"],
  diagnostics: ["Check", "Checking the draws"],
};
const UNKNOWN = "Progress unknown";

// The page waits on the job in short calls. An event stream in each of six tabs would take every connection that a
// browser allows to one host.
const WAIT_SECONDS = 0.5;

export function followProgress(job, signal, onFinish, onGone) {
  const title = h("h2");
  const share = h("span.share", { "aria-hidden": "true" });
  const bar = h("progress", { "aria-label": "Progress of this phase" });
  const steps = Object.values(PHASES).map(([name]) => h("li", name));
  const [connection, errors] = [errorOutlet(), errorOutlet()];
  const cancel = attempt(errors, () => call(`jobs/${job.id}/cancel`, { method: "POST" }));

  function show({ phase, fraction }) {
    const words = PHASES[phase][1];
    if (title.textContent !== words) fill(title, words); // A screen reader speaks each change.
    fill(share, fraction > 0 && percent(fraction));
    if (fraction > 0) bar.value = fraction;
    else bar.removeAttribute("value");
    Object.keys(PHASES).forEach((each, index) => (steps[index].ariaCurrent = each === phase ? "step" : null));
    setTitle(`${words} ${share.textContent}`);
  }

  function showUnknown() {
    if (title.textContent !== UNKNOWN) fill(title, UNKNOWN);
    fill(share);
    bar.value = 0;
    for (const step of steps) step.ariaCurrent = null;
    setTitle(UNKNOWN);
  }

  async function follow() {
    while (!signal.aborted) {
      const paced = pause(1000 * WAIT_SECONDS); // A server that is stopping answers at once.
      const state = await json(`jobs/${job.id}`, { query: { wait: WAIT_SECONDS }, signal }).catch((error) => error);
      if (state.status === 404) return onGone();
      if (state instanceof Error) {
        if (signal.aborted) return;
        const message = state.message + (state.transient ? " Trying again." : "");
        if (connection.textContent !== message) fill(connection, message);
        showUnknown();
        if (!state.transient) return;
      } else if (isUnfinished(state)) {
        fill(connection);
        show(state.progress);
      } else {
        return onFinish(state);
      }
      await paced;
    }
  }

  show(job.progress);
  follow();
  return h(
    "section.card.progress",
    { "aria-label": "Progress" },
    h("header", h("div", title, share), h("button", { onclick: cancel }, "Cancel job")),
    bar,
    h("ol.steps", steps),
    connection,
    errors,
  );
}
