// Opens a copy of an old job: in the form if that can hold all of it, and otherwise as JSON.

import { json, submittedText } from "./api.js";
import { h } from "./dom.js";
import { openInEditor } from "./editor/view.js";
import { MAX_BYTES, TOO_LARGE } from "./editor/workbench.js";
import { openInForm } from "./form/view.js";
import { laidOut } from "./json/rewrite.js";

export async function editCopy(signal, id) {
  const [job, text] = await Promise.all([json(`jobs/${id}`, { signal }), submittedText(id, MAX_BYTES, signal)]);
  if (text === null) throw new Error(TOO_LARGE);
  if (job.fit_id) openInEditor(`#/jobs/${job.fit_id}/predict/json`, laidOut(text), { replace: true });
  else if (!(await openInForm(JSON.parse(text), signal))) openInEditor("#/json", laidOut(text), { replace: true });
  return h("h1", { tabindex: -1 }, "Opening a copy");
}
