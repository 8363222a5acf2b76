// Shows the view that the address names.
//
//   editor/     writing a job or a prediction, and showing its faults at their place
//   history.js  past jobs
//   job/        one job: progress, verdict, summary, plots, downloads
//   plots/      each kind of plot, as SVG
//   json/       finds and lays out parts of JSON text, leaving every value as it was written
//   api.js      calls to the server; key.js asks for the API key and keeps it
//   dom.js, widgets.js, format.js   elements, shared controls, and figures as text
//
// A view is `async (signal, ...parts of the address) => element`. Its signal aborts when the user leaves it.

import { h, setTitle } from "./dom.js";
import { editCopy, newJob, newPrediction } from "./editor/view.js";
import { historyView } from "./history.js";
import { jobView } from "./job/view.js";
import { offerToForgetKey } from "./key.js";

const ROUTES = [
  [/^(?:#\/?)?$/, newJob],
  [/^#\/jobs(?:\?status=(\w+))?$/, historyView],
  [/^#\/jobs\/(\w+)$/, jobView],
  [/^#\/jobs\/(\w+)\/edit$/, editCopy],
  [/^#\/jobs\/(\w+)\/predict$/, newPrediction],
];

const main = document.querySelector("main");
let visit;

async function show() {
  const arriving = !visit;
  visit?.abort();
  const { signal } = (visit = new AbortController());
  main.ariaBusy = "true";
  const view = await currentView(signal).catch((error) => signal.aborted || errorView(error));
  if (signal.aborted) return;
  main.replaceChildren(view);
  main.ariaBusy = "false";
  for (const link of document.querySelectorAll("nav a[href^='#']")) {
    link.ariaCurrent = link.hash === (location.hash.split("?")[0] || "#/") ? "page" : null;
  }
  if (!arriving) main.querySelector("h1").focus({ preventScroll: true });
  scrollTo(0, 0);
}

async function currentView(signal) {
  for (const [pattern, view] of ROUTES) {
    const parts = pattern.exec(location.hash);
    if (parts) return view(signal, ...parts.slice(1));
  }
  throw new Error("There is no page at this address.");
}

function errorView(error) {
  setTitle("Not available");
  return h(
    "section.card.empty",
    h("h1", { tabindex: -1 }, "This page cannot be shown"),
    h("p", error.message),
    h("div.actions", h("button", { onclick: show }, "Try again"), h("a.button", { href: "#/jobs" }, "See all jobs")),
  );
}

offerToForgetKey(document.querySelector("#forget-key"));
addEventListener("hashchange", show);
show();
