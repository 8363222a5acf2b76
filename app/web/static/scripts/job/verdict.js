// Whether a finished job's numbers can be used, in plain words.

import { h } from "../dom.js";
import { count, counted, duration, fixed, percent } from "../format.js";
import { warningList } from "../widgets.js";

export function verdict(job) {
  const [tone, title, reason] = judgement(job);
  const { result, error } = job;
  return h(
    "section.card.verdict",
    { "aria-label": "Verdict", "data-tone": tone },
    h(
      "div.words",
      h("h2.toned", title),
      result?.converged && result.answer && h("p", h("strong", result.answer)),
      h("p", reason),
      warningList(error ? [error] : (result?.warnings ?? [])),
    ),
    result && !job.fit_id && !result.groups && keyFigures(result),
  );
}

function judgement({ status, result, fit_id }) {
  if (status === "cancelled") return ["neutral", "Cancelled", "The job was stopped, and kept no draws."];
  if (status === "failed") return ["bad", "Failed: there are no results", "The job ended for this reason:"];
  if (result.groups) return batchJudgement(result);
  if (!result.converged) {
    const reason = fit_id
      ? "A prediction is only as good as the draws behind it, and these did not pass the checks."
      : "The draws did not pass the checks, so the figures below may be far from the truth.";
    return ["bad", "Not converged: do not use these numbers", reason];
  }
  if (result.fits_data === false) {
    return ["bad", "The model does not fit these data", "The draws converged, but the model could not have made the data:"];
  }
  const title = `${fit_id ? "Predicted" : "Converged"}: you can use these results`;
  const agreement = result.chains > 1 ? `The ${result.chains} chains agree` : "The two halves of the one chain agree";
  const reason = fit_id
    ? `They come from ${counted(result.chains * result.draws, "draw")} of a fit that converged.`
    : `${agreement}, and there are enough draws for the estimates and their intervals.`;
  if (result.warnings.length === 0) return ["good", title, reason];
  return ["caution", title, `${reason} Read ${result.warnings.length > 1 ? "these warnings" : "this warning"} first:`];
}

function batchJudgement({ converged, groups, warnings }) {
  const title = `${count(groups.converged)} of ${counted(groups.total, "group")} converged`;
  if (!converged) return ["bad", title, "Use only the groups whose rows in the summary say that they converged."];
  return [warnings.length > 0 ? "caution" : "good", title, "The summary has each group's estimates and warnings."];
}

function keyFigures({ r_hat, chains, draws, acceptance_rate, divergences, method, seconds }) {
  const figures = [
    ["Worst R-hat", fixed(r_hat, 3)],
    ["Draws", `${chains} × ${count(draws)}`],
    ["Acceptance", percent(acceptance_rate)],
    divergences !== null && ["Divergences", count(divergences)],
    ["Method", method.replace("nuts", "NUTS").replace("_hastings", "-Hastings").replace("_", " ")],
    ["Time", duration(seconds.compile + seconds.sampling + seconds.diagnostics)],
  ];
  return h("dl.figures", figures.filter(Boolean).map(([term, value]) => h("div", h("dt", term), h("dd", value))));
}
