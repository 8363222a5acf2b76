// One job: its progress while it runs, and then its outcome.

import { addressQuery, link, remember } from "../address.js";
import { call, isUnfinished, json, pause, submittedText } from "../api.js";
import { fill, h, setTitle } from "../dom.js";
import { count, counted, jobName, jobSubject, moment } from "../format.js";
import { predictedRows } from "../predict/results.js";
import { ask, attempt, errorOutlet, verdictCard } from "../widgets.js";
import { modelScores, modelSection, runDetails } from "./details.js";
import { downloads } from "./downloads.js";
import { elementPlots } from "./element.js";
import { groupsSection } from "./groups.js";
import { intervalSection, pairSection } from "./joint.js";
import { pictureSection } from "./picture.js";
import { followProgress } from "./progress.js";
import { repeatSection } from "./repeat.js";
import { summarySection } from "./summary.js";
import { verdict } from "./verdict.js";

/** Most jobs end within this, and then show no progress bar at all. */
const FIRST_WAIT_SECONDS = 0.3;
const WATCH_MILLISECONDS = 4000;
const MOST_COUNTED = 100;

export async function jobView(signal, id) {
  const job = await json(`jobs/${id}`, { query: { wait: FIRST_WAIT_SECONDS }, signal });
  const title = h("h1", { tabindex: -1, dir: "auto" }, jobName(job));
  const predict = h("a.button", { href: `#/jobs/${id}/predict`, hidden: true }, "Predict");
  const compare = h("a.button", { href: link("jobs", { picked: id }), hidden: true }, "Compare");
  const copy = h("a.button", { href: `#/jobs/${id}/edit` }, "Edit a copy");
  const errors = errorOutlet();
  const actions = h("div.actions", predict, compare, copy, h("button", { onclick: attempt(errors, remove) }, "Delete"));
  const lead = h("div", { "aria-live": "polite" });
  const rest = h("div.stack");
  const source = h("span", job.fit_id && [" · predicted from ", h("a", { href: `#/jobs/${job.fit_id}` }, "this fit")]);

  function showOutcome(finished) {
    const hadFocus = lead.contains(document.activeElement);
    const { result, fit_id } = finished;
    setTitle(jobName(finished));
    predict.hidden = !result || Boolean(fit_id);
    compare.hidden = predict.hidden || Boolean(result.groups);
    const outline = outlineOf(finished, signal);
    fill(lead, verdict(finished));
    outline.then((found) => found?.observes === false && !fit_id && fill(lead, verdict(finished, found)));
    fill(rest, result ? resultSections(finished, outline, signal) : repeatSection(finished, signal));
    if (hadFocus) title.focus();
    whenGone(id, signal).then(showGone);
  }

  function showGone() {
    setTitle("Deleted");
    fill(lead, verdictCard("neutral", "This job has been deleted", h("p", h("a", { href: "#/jobs" }, "See all jobs"))));
    for (const part of [rest, actions, errors]) fill(part);
  }

  function showFitGone() {
    fill(source, " · its fit has been deleted, so it cannot be made again");
    copy.hidden = true;
    rest.classList.add("orphaned");
  }

  async function remove() {
    const { jobs, next_cursor } = await json("jobs", { query: { search: id, limit: MOST_COUNTED } });
    const predictions = jobs.filter(({ fit_id }) => fit_id === id).length;
    const made = next_cursor ? `Over ${count(predictions - 1)} predictions` : counted(predictions, "prediction");
    const warning = [
      h("p", "Its data and draws are removed from the server. This cannot be undone."),
      predictions > 0 &&
        h(
          "p",
          `${made} came from it. One that has finished keeps its results, and any other fails. None can be made again.`,
        ),
    ];
    if (!(await ask("Delete this job?", h("button.danger", "Delete"), warning))) return;
    await call(`jobs/${id}`, { method: "DELETE" });
    location.replace("#/jobs");
  }

  if (isUnfinished(job)) fill(lead, followProgress(job, signal, showOutcome, showGone));
  else showOutcome(job);
  if (job.fit_id) whenGone(job.fit_id, signal, 0).then(showFitGone);

  const about = h(
    "p.quiet",
    [jobSubject(job), moment(job.created_at)].filter(Boolean).join(" · "),
    source,
    h("code.id", id),
  );
  return h("div", h("div.heading", h("div", title, about), actions), h("div.stack", errors, lead, rest));
}

/** Null if there is none, as for a fit that has been deleted. The page then does without. */
async function outlineOf({ id, fit_id, result }, signal) {
  if (!result || (result.groups && !fit_id)) return null;
  const query = { group: result.summary[0]?.group };
  for (;;) {
    const found = await json(`jobs/${fit_id ?? id}/outline`, { query, signal }).catch((error) => error);
    if (!found.transient) return found instanceof Error ? null : found;
    await pause(WATCH_MILLISECONDS);
  }
}

/** Resolves once the job no longer exists, and never if the user leaves first. */
async function whenGone(id, signal, wait = WATCH_MILLISECONDS) {
  for (; !signal.aborted; wait = WATCH_MILLISECONDS) {
    await pause(wait);
    const status = document.hidden
      ? null
      : await submittedText(id, 0, signal).then(
          () => null,
          (error) => error.status,
        );
    if (status === 404) return;
    if (status === 401) break;
  }
  await new Promise(() => {});
}

function resultSections(job, outline, signal) {
  const { result, fit_id } = job;
  const repeat = repeatSection(job, signal);
  const rows = fit_id && predictedRows(job, outline, signal);
  if (result.groups) return [rows, groupsSection(job, signal), downloads(job), repeat];
  const picture = !fit_id && result.converged && pictureSection(job.id, signal);
  // A run that went wrong, or that has no data to draw, is best seen in the sampler's own plots.
  const open = !result.converged || addressQuery().has("plot");
  const inner = h("div.stack");
  const sampler = h("details.sampler", { open }, h("summary", h("h2", "The sampler's plots and details")), inner);
  const draws = result.summary.length > 0 && drawSections(job, outline, sampler, signal);
  outline.then((found) => {
    if (found?.observes !== false || !picture) return;
    picture.remove();
    sampler.open = true;
  });
  fill(inner, draws && draws.plots, h("div.columns", runDetails(job), modelScores(result)), modelSection(result));
  return [picture, rows, draws && draws.summary, sampler, h("div.columns", downloads(job), repeat)];
}

/** The summary and the plots, which follow one chosen element. */
function drawSections(job, outline, sampler, signal) {
  const rows = job.result.summary;
  const summary = summarySection(job.result, (row) => {
    sampler.open = true;
    pick(row);
    plots.element.scrollIntoView({ block: "nearest" });
  });
  const plots = elementPlots(job, signal, pick);
  const intervals = intervalSection(rows);

  function choose(row) {
    for (const part of [summary, plots, intervals]) part.choose(row);
  }

  function pick(row) {
    remember({ plot: row.name });
    choose(row);
  }

  if (!job.fit_id) outline.then((found) => found && summary.explain(found));
  const remembered = addressQuery().get("plot");
  choose(rows.find(({ name }) => name === remembered) ?? mostTelling(job.result));
  return {
    summary: summary.element,
    plots: [plots.element, h("div.columns", intervals.element, pairSection(job, signal))],
  };
}

/** The first element or, when the run failed its checks, the one on which the chains disagree most. */
function mostTelling({ converged, summary }) {
  return converged ? summary[0] : summary.reduce((worst, row) => (row.r_hat > worst.r_hat ? row : worst));
}
