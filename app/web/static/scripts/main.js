// Shows the view that the address names.
//
//   form/       a table and a question as a job; table/ brings the table in
//   editor/     a job or a prediction as JSON, with its faults at their place; copy.js opens an old one in either
//   predict/    new rows for a fit, and their results
//   history.js  past jobs; compare.js ranks some of them
//   job/        one job: progress, answer and verdict, picture, summary, groups, the sampler's plots, downloads
//   plots/      each kind of plot, as SVG
//   json/       finds, checks and lays out parts of JSON text, leaving every value as it was written
//   api.js      calls to the server; checker.js and submit.js check and run a job; key.js keeps the API key
//   drafts.js, address.js           what outlives a reload
//   dom.js, widgets.js, format.js   elements, shared controls, and figures as text
//
// A view is `async (signal, ...parts of the address) => element`. Its signal aborts when the user leaves it.

import { followConnection } from "./api.js";
import { compareView } from "./compare.js";
import { editCopy } from "./copy.js";
import { h, setTitle } from "./dom.js";
import { jobEditor, predictionEditor } from "./editor/view.js";
import { formView } from "./form/view.js";
import { historyView } from "./history.js";
import { groupView } from "./job/groups.js";
import { jobView } from "./job/view.js";
import { offerToForgetKey } from "./key.js";
import { predictionForm } from "./predict/form.js";
import { clearPassingErrors } from "./widgets.js";

const ROUTES = [
  [/^$/, formView],
  [/^json$/, jobEditor],
  [/^compare$/, compareView],
  [/^jobs$/, historyView],
  [/^jobs\/(\w+)$/, jobView],
  [/^jobs\/(\w+)\/group$/, groupView],
  [/^jobs\/(\w+)\/edit$/, editCopy],
  [/^jobs\/(\w+)\/predict$/, predictionForm],
  [/^jobs\/(\w+)\/predict\/json$/, predictionEditor],
];

const main = document.querySelector("main");
let visit, showsPassingError;

async function show() {
  const arriving = !visit;
  visit?.abort();
  const { signal } = (visit = new AbortController());
  const path = location.hash.replace(/^#\/?/, "").split("?")[0];
  main.ariaBusy = "true";
  showsPassingError = false;
  const view = await viewAt(path, signal).catch((error) => signal.aborted || errorView(error));
  if (signal.aborted) return;
  main.replaceChildren(view);
  main.ariaBusy = "false";
  for (const link of document.querySelectorAll("nav a[href^='#']")) {
    link.ariaCurrent = link.hash === `#/${path === "json" ? "" : path}` ? "page" : null;
  }
  if (!arriving) main.querySelector("h1").focus({ preventScroll: true });
  scrollTo(0, 0);
}

async function viewAt(path, signal) {
  for (const [pattern, view] of ROUTES) {
    const parts = pattern.exec(path);
    if (parts) return view(signal, ...parts.slice(1));
  }
  throw new Error("There is no page at this address.");
}

function errorView(error) {
  showsPassingError = error.transient;
  setTitle("Not available");
  return h(
    "section.card.empty",
    h("h1", { tabindex: -1 }, "This page cannot be shown"),
    h("p", error.message),
    h("div.actions", h("button", { onclick: show }, "Try again"), h("a.button", { href: "#/jobs" }, "See all jobs")),
  );
}

followConnection((isReachable) => {
  document.querySelector("#offline").hidden = isReachable;
  if (isReachable) clearPassingErrors();
  if (isReachable && showsPassingError) show();
});
offerToForgetKey(document.querySelector("#forget-key"));
addEventListener("hashchange", show);
show();
