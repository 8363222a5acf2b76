// One job: its progress while it runs, and then its outcome.

import { call, isUnfinished, json } from "../api.js";
import { fill, h, setTitle } from "../dom.js";
import { jobName, moment } from "../format.js";
import { ask, attempt, errorOutlet } from "../widgets.js";
import { modelScores, modelSection, runDetails } from "./details.js";
import { downloads } from "./downloads.js";
import { elementPlots } from "./element.js";
import { intervalSection, pairSection } from "./joint.js";
import { followProgress } from "./progress.js";
import { repeatSection } from "./repeat.js";
import { summarySection } from "./summary.js";
import { verdict } from "./verdict.js";

/** Most jobs end within this, and then show no progress bar at all. */
const FIRST_WAIT_SECONDS = 0.3;

export async function jobView(signal, id) {
  const job = await json(`jobs/${id}`, { query: { wait: FIRST_WAIT_SECONDS }, signal });
  const title = h("h1", { tabindex: -1, dir: "auto" }, jobName(job));
  const predict = h("a.button", { href: `#/jobs/${id}/predict`, hidden: true }, "Predict");
  const errors = errorOutlet();
  const lead = h("div", { "aria-live": "polite" });
  const rest = h("div.stack");

  function showOutcome(finished) {
    const hadFocus = lead.contains(document.activeElement);
    setTitle(jobName(finished));
    predict.hidden = !finished.result || Boolean(finished.fit_id);
    fill(lead, verdict(finished));
    fill(rest, finished.result && resultSections(finished, signal), repeatSection(finished, signal));
    if (hadFocus) title.focus();
  }

  async function remove() {
    const warning = h("p", "Its data and draws are removed from the server. This cannot be undone.");
    if (!(await ask("Delete this job?", h("button.danger", "Delete"), warning))) return;
    await call(`jobs/${id}`, { method: "DELETE" });
    location.replace("#/jobs");
  }

  if (isUnfinished(job)) fill(lead, followProgress(job, signal, showOutcome));
  else showOutcome(job);

  const source = job.fit_id && [" · predicted from ", h("a", { href: `#/jobs/${job.fit_id}` }, "this fit")];
  const actions = h(
    "div.actions",
    h("a.button", { href: `#/jobs/${id}/edit` }, "Edit a copy"),
    predict,
    h("button", { onclick: attempt(errors, remove) }, "Delete"),
  );
  const about = h("p.quiet", moment(job.created_at), source, h("code.id", id));
  return h("div", h("div.heading", h("div", title, about), actions), h("div.stack", errors, lead, rest));
}

function resultSections(job, signal) {
  if (job.result.groups) return [downloads(job)];
  return [
    job.result.summary.length > 0 && drawSections(job, signal),
    h("div.columns", runDetails(job), h("div.stack", modelScores(job.result), downloads(job))),
    modelSection(job.result),
  ];
}

/** The summary and the plots, which follow one chosen element. */
function drawSections(job, signal) {
  const summary = summarySection(job.result, (row) => {
    choose(row);
    plots.element.scrollIntoView({ block: "nearest" });
  });
  const plots = elementPlots(job, signal, choose);
  const intervals = intervalSection(job.result.summary);

  function choose(row) {
    for (const part of [summary, plots, intervals]) part.choose(row);
  }

  choose(mostTelling(job.result));
  return [summary.element, plots.element, h("div.columns", intervals.element, pairSection(job, signal))];
}

/** The first element or, when the run failed its checks, the one on which the chains disagree most. */
function mostTelling({ converged, summary }) {
  return converged ? summary[0] : summary.reduce((worst, row) => (row.r_hat > worst.r_hat ? row : worst));
}
