// Fits ranked by `/v1/compare`. A fit's own score is never shown alone, since only differences have a sound error.

import { addressQuery, link } from "./address.js";
import { json, pause, isUnfinished, submittedText } from "./api.js";
import { h } from "./dom.js";
import { fixed, jobName, jobSubject } from "./format.js";
import { withMember } from "./json/rewrite.js";
import { panelPlot } from "./plots/panel.js";
import { randomKey } from "./submit.js";
import {
  attempt,
  badge,
  errorOutlet,
  faultList,
  pageHeading,
  scroller,
  section,
  verdictCard,
  warningList,
} from "./widgets.js";

const ADVICE = "Where they are too close to call, prefer the simpler one, or the one that answers your question.";

export async function compareView(signal) {
  const ids = addressQuery().get("jobs")?.split(",") ?? [];
  const jobs = await Promise.all(ids.map((id) => json(`jobs/${encodeURIComponent(id)}`, { signal })));
  tellApart(jobs);
  const heading = pageHeading("Comparison", "Which fit would best predict rows that it has not seen?");
  const lacking = jobs.filter((job) => job.result && !job.result.loo);
  if (lacking.length > 0) return h("div", heading, offerToRefit(jobs, lacking, signal));
  try {
    const comparison = await json("compare", { query: { jobs: ids.join() }, signal });
    return h("div", heading, h("div.stack", results(comparison, jobs)));
  } catch (error) {
    if (!error.faults?.length) throw error;
    const faults = error.faults.map(({ detail }) => ({ detail: withNames(detail, jobs) }));
    return h("div", heading, verdictCard("bad", "These fits cannot be compared", faultList(faults)));
  }
}

function results({ decisive, fits, warnings }, jobs) {
  const ranked = fits.map((fit) => ({ ...fit, job: jobs.find(({ id }) => id === fit.id) }));
  const best = ranked[0].job;
  const fitsPoorly = best.result.fits_data === false;
  const verdict = verdictCard(
    decisive && !fitsPoorly ? "good" : "caution",
    decisive ? `${jobName(best)} predicts best` : "No fit is clearly best",
    h("p", decisive ? "Its lead is beyond chance, and large enough to matter." : ADVICE),
    fitsPoorly && h("p", "Even the fit that leads does not fit the data, so look for a better model."),
    warningList(warnings.map(({ code, message }) => ({ code, message: withNames(message, jobs) }))),
  );
  const rows = ranked.map(({ job, rank, elpd_diff, se_diff, p_loo, converged }) =>
    h(
      "tr",
      h("th", { scope: "row" }, h("a", { href: `#/jobs/${job.id}` }, jobName(job)), h("div.note", jobSubject(job))),
      h("td", rank === 0 ? "leads" : `${fixed(elpd_diff, 1)} ± ${fixed(se_diff, 1)}`),
      h("td", fixed(p_loo, 1)),
      h("td", !converged ? badge("bad", "Not converged") : job.result.fits_data === false && badge("bad", "Poor fit")),
    ),
  );
  const titles = ["Fit", "Behind the leader", "Effective parameters", "Trouble"];
  const table = h(
    "table.ranking",
    h(
      "thead",
      h(
        "tr",
        titles.map((each) => h("th", { scope: "col" }, each)),
      ),
    ),
    h("tbody", rows),
  );
  return [verdict, section("Ranking", null, scroller("The fits in order", table), gaps(ranked))];
}

function gaps(ranked) {
  const each = (shift) => ranked.map(({ elpd_diff, se_diff }) => elpd_diff + shift * se_diff);
  const none = { at: [], low: [], high: [], series: null };
  return panelPlot({
    title: "How far each lies behind the leader",
    caption: "Each bar spans two standard errors of the difference. One that reaches 0 may be as good as the leader.",
    at: { title: "fit", scale: "labels", labels: ranked.map(({ job }) => jobName(job)) },
    value: { title: "expected log predictive density", scale: "number" },
    series: [],
    layers: [
      { ...none, mark: "rule", name: "", value: [0] },
      {
        ...none,
        mark: "intervals",
        name: "",
        at: ranked.map((_, at) => at),
        value: each(0),
        low: each(-2),
        high: each(2),
      },
    ],
  });
}

function offerToRefit(jobs, lacking, signal) {
  const [errors, key] = [errorOutlet(), randomKey()];

  async function withLoo(job) {
    if (!lacking.includes(job)) return job.id;
    const body = withMember(withMember(await submittedText(job.id, Infinity, signal), "seed", job.seed), "loo", true);
    let again = await json("jobs", {
      method: "POST",
      body,
      headers: { "Idempotency-Key": `${key}-${job.id}` },
      signal,
    });
    while (isUnfinished(again)) {
      [again] = await Promise.all([json(`jobs/${again.id}`, { query: { wait: 1 }, signal }), pause(200)]);
    }
    return again.id;
  }

  async function refit() {
    const ids = [];
    for (const job of jobs) ids.push(await withLoo(job));
    location.replace(link("compare", { jobs: ids.join() }));
  }

  return verdictCard(
    "neutral",
    "Some fits must be run again first",
    h("p", "These were run without the leave-one-out figures that a comparison needs:"),
    h(
      "ul",
      lacking.map((job) => h("li", h("a", { href: `#/jobs/${job.id}` }, jobName(job)))),
    ),
    h("div.actions", h("button.primary", { onclick: attempt(errors, refit) }, "Run them again and compare"), errors),
  );
}

/** Fits that share a name get their likelihood after it or, if that is shared too, the start of their id. */
function tellApart(jobs) {
  for (const namesakes of Map.groupBy(jobs, jobName).values()) {
    const differ = new Set(namesakes.map(({ likelihood }) => likelihood)).size === namesakes.length;
    for (const job of namesakes.length > 1 ? namesakes : []) {
      job.label = `${jobName(job)} (${differ ? (job.likelihood ?? "default likelihood") : job.id.slice(0, 8)})`;
    }
  }
}

function withNames(message, jobs) {
  return jobs.reduce(
    (text, job) => text.replace(new RegExp(`(?:[Jj]obs? )?${job.id}`, "g"), () => `“${jobName(job)}”`),
    message,
  );
}
