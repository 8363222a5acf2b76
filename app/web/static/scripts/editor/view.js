// The editor of JSON, for a job or a prediction.

import { json } from "../api.js";
import { checker } from "../checker.js";
import { h } from "../dom.js";
import { jobName } from "../format.js";
import { pageHeading } from "../widgets.js";
import { exampleText, familyGuide, firstFamily } from "./families.js";
import { workbench } from "./workbench.js";

const PREDICTION_HELP =
  'Without "data", this simulates the rows that were fitted. Add "data" with new rows and no outcome to predict ' +
  'those, or "derive" with statements such as "high = y > 10".';

let handedOver;

/** Goes to the editor at `address`, with this text in place of its draft, which is set aside. */
export function openInEditor(address, text, { replace = false } = {}) {
  handedOver = text;
  if (replace) location.replace(address);
  else location.assign(address);
}

export async function jobEditor(signal) {
  const { families } = await json("families", { signal });
  const guide = familyGuide(families, (text) => editor.replaceText(text));
  const check = checker(signal, {
    onSound: (validation) => editor.found.showValidation(validation),
    onFaults: (faults) => editor.found.showFaults(faults),
    onUnchecked: (message) => editor.found.showNote("Not checked", message),
  });

  function onEdit(text, isJson) {
    guide.follow(text);
    editor.found.element.ariaBusy = true;
    check(isJson ? text : null);
  }

  const editor = workbench(signal, "jobs", { menu: guide.menu, reference: guide.reference, onEdit });
  editor.found.showNote("Checking", "The server is reading the job.");
  editor.start(exampleText(firstFamily(families)), takeHandedOver());
  const lead = "Start from an example, or write your own. It is checked as you type.";
  return h("div", pageHeading("New job as JSON", lead, h("a.button", { href: "#/" }, "Use the form")), editor.element);
}

export async function predictionEditor(signal, fitId) {
  const fit = await json(`jobs/${fitId}`, { signal });
  const onEdit = () => editor.found.showNote("What to predict", PREDICTION_HELP);
  const editor = workbench(signal, `jobs/${fitId}/predict`, { onEdit });
  editor.start(JSON.stringify({ label: predictionLabel(fit) }, null, 2), takeHandedOver());
  const form = h("a.button", { href: `#/jobs/${fitId}/predict` }, "Use the form");
  return h("div", pageHeading("New prediction as JSON", predictionLead(fit), form), editor.element);
}

export function predictionLabel(fit) {
  return [...`Prediction from ${jobName(fit)}`].slice(0, 200).join("");
}

export function predictionLead(fit) {
  return ["From the stored draws of ", h("a", { href: `#/jobs/${fit.id}` }, jobName(fit)), ", with no refit."];
}

function takeHandedOver() {
  const text = handedOver;
  handedOver = undefined;
  return text;
}
