// What ran and why, and the figures by which fits are compared.

import { h } from "../dom.js";
import { count, counted, duration, fixed, percent } from "../format.js";
import { prose, section } from "../widgets.js";

const MAX_UPDATES = 20;

export function runDetails({ result, fit_id }) {
  const { seconds } = result;
  const times = [
    `${duration(seconds.compile)} compiling`,
    `${duration(seconds.sampling)} ${fit_id ? "simulating" : "sampling"}`,
    `${duration(seconds.diagnostics)} checking`,
  ];
  const ofSampler = [
    ["Warm-up", `${counted(result.warmup, "step")} per chain`],
    ["Acceptance by chain", result.acceptance_rate_per_chain.map(percent).join(", ")],
    ["E-BFMI by chain", result.e_bfmi?.map((value) => fixed(value, 2)).join(", ")],
    ["Round trips", result.round_trips !== null && count(result.round_trips)],
    ["Updates", result.updates && updateList(result.updates)],
    ["Density evaluations", count(result.density_evaluations)],
  ];
  return section(
    "How it ran",
    null,
    !fit_id && keyFigures(result),
    result.explanation && h("p", prose(result.explanation)),
    facts([...(fit_id ? [] : ofSampler), ["Time", times.join(", ")], ["Seed", String(result.seed)]]),
  );
}

export function modelSection({ model }) {
  const statements = h("pre", { tabindex: 0, role: "group", "aria-label": "Statements" }, model.join("\n"));
  return model.length > 0 && section("The model that ran", null, statements);
}

export function modelScores({ loo, log_evidence, log_evidence_error }) {
  const scores = [loo && looSection(loo), log_evidence !== null && evidenceSection(log_evidence, log_evidence_error)];
  return scores.some(Boolean) && h("div.stack", scores);
}

function looSection({ p_loo, pareto_k }) {
  const rows = pareto_k.good + pareto_k.bad + pareto_k.very_bad;
  return section(
    "Leave-one-out",
    null,
    h(
      "p.quiet",
      "Use Compare to rank this fit against others. It sets them side by side row by row, as lone scores cannot.",
    ),
    facts([
      ["Effective parameters", fixed(p_loo, 1)],
      ["Reliable rows", `${count(pareto_k.good)} of ${count(rows)} (Pareto k up to ${fixed(pareto_k.threshold, 2)})`],
    ]),
  );
}

function evidenceSection(logEvidence, error) {
  return section(
    "Evidence",
    null,
    h(
      "p.quiet",
      "How likely the data are under the model and its priors. Among fits to the same data, higher is better.",
    ),
    facts([["Log evidence", `${fixed(logEvidence, 2)} ± ${fixed(error, 2)}`]]),
  );
}

function keyFigures({ r_hat, chains, draws, acceptance_rate, divergences, method }) {
  const figures = [
    ["Worst R-hat", fixed(r_hat, 3)],
    ["Draws", `${chains} × ${count(draws)}`],
    ["Acceptance", percent(acceptance_rate)],
    divergences !== null && ["Divergences", count(divergences)],
    ["Method", method.replace("nuts", "NUTS").replace("_hastings", "-Hastings").replace("_", " ")],
  ];
  return h(
    "dl.figures",
    figures.filter(Boolean).map(([term, value]) => h("div", h("dt", term), h("dd", value))),
  );
}

function updateList(updates) {
  const lines = updates.slice(0, MAX_UPDATES).map(({ variable, update, acceptance_rate }) => {
    const accepted = acceptance_rate !== null && acceptance_rate < 1 && `, ${percent(acceptance_rate)} accepted`;
    return h("div", h("code", variable), `: ${update.replaceAll("_", " ")}`, accepted);
  });
  return [lines, updates.length > MAX_UPDATES && `and ${count(updates.length - MAX_UPDATES)} more`];
}

function facts(entries) {
  return h(
    "dl.facts",
    entries.filter(([, value]) => value).map(([term, value]) => [h("dt", term), h("dd", value)]),
  );
}
