// The editor, for a new job, a copy of an old one, or a prediction.

import { json, submittedText } from "../api.js";
import { h, setTitle } from "../dom.js";
import { jobName } from "../format.js";
import { laidOut } from "../json/rewrite.js";
import { exampleText, familyGuide, firstFamily } from "./families.js";
import { MAX_BYTES, TOO_LARGE, workbench } from "./workbench.js";

const CHECK_AFTER_MILLISECONDS = 350;
const PREDICTION_HELP =
  'As it stands, this simulates the rows that were fitted. Add "data" with new rows and no outcome to predict ' +
  'those, or "derive" with statements such as "high = y > 10".';

export async function newJob(signal, copy) {
  const { families } = await json("families", { signal });
  const guide = familyGuide(families, (text) => editor.replaceText(text));
  let timer, check;

  function onEdit(text) {
    guide.follow(text);
    editor.found.element.ariaBusy = true;
    clearTimeout(timer);
    check?.abort();
    timer = setTimeout(validate, timer ? CHECK_AFTER_MILLISECONDS : 0, text);
  }

  async function validate(body) {
    check = new AbortController();
    const options = { method: "POST", body, signal: AbortSignal.any([signal, check.signal]) };
    try {
      editor.found.showValidation(await json("validate", options));
    } catch (error) {
      if (error.faults?.length) editor.found.showFaults(error.faults);
      else if (!options.signal.aborted) editor.found.showNote("Not checked", error.message);
    }
  }

  const editor = workbench(signal, "jobs", { menu: guide.menu, reference: guide.reference, onEdit });
  editor.found.showNote("Checking", "The server is reading the job.");
  editor.start(exampleText(firstFamily(families)), copy);
  return page("New job", "Start from an example, or write your own. It is checked as you type.", editor);
}

export async function newPrediction(signal, fitId, copy) {
  const fit = await json(`jobs/${fitId}`, { signal });
  const onEdit = () => editor.found.showNote("What to predict", PREDICTION_HELP);
  const editor = workbench(signal, `jobs/${fitId}/predict`, { onEdit });
  const label = [...`Prediction from ${jobName(fit)}`].slice(0, 200).join("");
  editor.start(JSON.stringify({ label }, null, 2), copy);
  const link = h("a", { href: `#/jobs/${fitId}` }, jobName(fit));
  return page("New prediction", ["From the stored draws of ", link, ", with no refit."], editor);
}

export async function editCopy(signal, id) {
  const [job, text] = await Promise.all([json(`jobs/${id}`, { signal }), submittedText(id, MAX_BYTES, signal)]);
  if (text === null) throw new Error(TOO_LARGE);
  history.replaceState(null, "", job.fit_id ? `#/jobs/${job.fit_id}/predict` : "#/");
  return job.fit_id ? newPrediction(signal, job.fit_id, laidOut(text)) : newJob(signal, laidOut(text));
}

function page(title, lead, editor) {
  setTitle(title);
  return h("div", h("div.heading", h("div", h("h1", { tabindex: -1 }, title), h("p.quiet", lead))), editor.element);
}
