// A finished job's answer, and whether it can be used: the run must have converged, and the model must fit.

import { h } from "../dom.js";
import { count, counted } from "../format.js";
import { prose, verdictCard, warningList } from "../widgets.js";

/** `outline` tells whether the model observes anything. Until it has come, that is left open. */
export function verdict({ status, result, error, fit_id }, outline) {
  if (status === "cancelled")
    return verdictCard("neutral", "Cancelled", h("p", "The job was stopped, and kept no draws."));
  if (status === "failed") return verdictCard("bad", "Failed: there are no results", warningList([error]));
  if (result.groups) return batchVerdict(result);
  return fit_id ? predictionVerdict(result) : fitVerdict(result, outline);
}

/** For a fit, or one group of a batch. */
export function fitVerdict(result, outline) {
  const { converged, answer, warnings } = result;
  const fit = fitFinding(result, outline);
  const sampling = converged
    ? ["good", "The run converged", "Its draws agree, and there are enough of them."]
    : ["bad", "The run did not converge", "Its figures may be far from the truth."];
  const findings = [sampling, fit]
    .filter(Boolean)
    .map(([tone, title, reason]) => h("li", { "data-tone": tone }, h("strong.toned", `${title}.`), " ", prose(reason)));
  const card = verdictCard(...headline(result, outline), h("ul.findings", findings), warningList(warnings));
  if (converged && answer) card.prepend(h("p.answer", prose(answer)));
  return card;
}

function headline({ converged, fits_data, warnings }, outline) {
  if (!converged) return ["bad", "Not converged: do not use these numbers"];
  if (fits_data === false) return ["bad", "The model does not fit these data: do not rely on it"];
  if (has(warnings, "prior_only")) return ["caution", "These are the priors alone"];
  if (outline?.observes === false) return ["caution", "No data were observed: these are draws from the model alone"];
  if (warnings.length > 0) return ["caution", `Read the warning${warnings.length > 1 ? "s" : ""} before you use this`];
  return fits_data ? ["good", "You can use these results"] : ["neutral", "Converged, with no check of the fit"];
}

function fitFinding({ converged, fits_data, checks = [], warnings }, outline) {
  if (!converged) return null;
  if (fits_data) return ["good", "The model fits", "No check found a pattern in the data that it misses."];
  if (fits_data === false) return ["bad", "The model does not fit", "It could not have made data like these."];
  if (has(warnings, "prior_only")) return ["neutral", "The fit was not checked", "The job ignores the outcomes."];
  if (outline?.observes === false) {
    return ["neutral", "Nothing was fitted", "To learn from data, name a column on the left of a `~` statement."];
  }
  const reason = checks.find(({ passed }) => passed === null)?.message;
  return ["neutral", "The fit was not checked", reason ?? "No check applies to this model and these data."];
}

function predictionVerdict({ converged, warnings, chains, draws }) {
  const [tone, title, reason] = !converged
    ? ["bad", "Not converged: do not use these numbers", "The draws behind this prediction did not pass the checks."]
    : has(warnings, "poor_fit")
      ? ["bad", "The model does not fit its data: do not rely on this", "A prediction is only as good as its fit."]
      : [
          warnings.length > 0 ? "caution" : "good",
          warnings.length > 0 ? "Predicted, with warnings to read first" : "Predicted",
          `It comes from ${counted(chains * draws, "draw")} of a fit that converged.`,
        ];
  return verdictCard(tone, title, h("p", reason), warningList(warnings));
}

function batchVerdict({ converged, fits_data, groups, warnings }) {
  const fitsPoorly = fits_data === false || has(warnings, "poor_fit");
  const title = `${count(groups.converged)} of ${counted(groups.total, "group")} converged`;
  return verdictCard(
    !converged || fitsPoorly ? "bad" : warnings.length > 0 ? "caution" : fits_data ? "good" : "neutral",
    fitsPoorly ? `${title}, but the model fits some poorly` : title,
    h("p", "Each group has its own verdict below, with the troubled ones first."),
    warningList(warnings),
  );
}

function has(warnings, code) {
  return warnings.some((warning) => warning.code === code);
}
