// Past jobs, newest first.

import { isUnfinished, json, pause } from "./api.js";
import { fill, h, setTitle } from "./dom.js";
import { duration, jobName, moment, percent } from "./format.js";
import { attempt, errorOutlet } from "./widgets.js";

const FILTERS = ["", "queued", "running", "succeeded", "failed", "cancelled"];
const PAGE_SIZE = 25;
const REFRESH_MILLISECONDS = 1500;

export async function historyView(signal, status = "") {
  const cursors = [null]; // Of the pages on the way to the one shown, which is the last.
  const body = h("div");
  const errors = errorOutlet();
  const newer = h("button", { onclick: attempt(errors, () => turn(cursors.slice(0, -1))) }, "Newer");
  const older = h("button", { onclick: attempt(errors, () => turn([...cursors, page.next_cursor])) }, "Older");
  const paging = h("div.pager", newer, older);
  const read = (cursor) => json("jobs", { query: { status, cursor, limit: PAGE_SIZE }, signal });
  let page;

  function show(given) {
    page = given;
    const focused = body.contains(document.activeElement) && document.activeElement.hash;
    fill(body, page.jobs.length ? table(page.jobs) : nothingYet(status));
    if (focused) body.querySelector(`a[href="${focused}"]`)?.focus({ preventScroll: true });
    newer.ariaDisabled = cursors.length === 1;
    older.ariaDisabled = !page.next_cursor;
    paging.hidden = cursors.length === 1 && !page.next_cursor;
  }

  async function turn(way) {
    if (way.length === 0 || (way.length > 1 && !way.at(-1))) return;
    const found = await read(way.at(-1));
    cursors.splice(0, Infinity, ...way);
    show(found);
  }

  async function keepFresh() {
    while (!signal.aborted) {
      await pause(REFRESH_MILLISECONDS);
      const before = page;
      if (document.hidden || !before.jobs.some(isUnfinished)) continue;
      const found = await read(cursors.at(-1)).catch((error) => error);
      if (found.status === 401) return;
      if (found.jobs && page === before) show(found);
    }
  }

  show(await read(null));
  keepFresh();
  setTitle("Jobs");
  const filters = FILTERS.map((each) =>
    h("a", { href: `#/jobs${each && `?status=${each}`}`, "aria-current": each === status && "true" }, each || "all"),
  );
  const heading = h("div.heading", h("h1", { tabindex: -1 }, "Jobs"), h("div.filters", filters));
  return h("div", heading, h("section.card.history", body, errors, paging));
}

function table(jobs) {
  const rows = jobs.map((job) => {
    const [tone, words] = outcome(job);
    const seconds = (new Date(job.finished_at) - new Date(job.started_at)) / 1000;
    return h(
      "tr",
      h("th", { scope: "row" }, h("a", { href: `#/jobs/${job.id}` }, jobName(job))),
      h("td", h("span.badge", { "data-tone": tone }, words)),
      h("td.quiet", moment(job.created_at)),
      h("td.quiet", job.started_at && job.finished_at && duration(seconds)),
    );
  });
  const headings = ["Job", "Outcome", "Submitted", "Ran for"].map((name) => h("th", { scope: "col" }, name));
  return h("table", h("thead", h("tr", headings)), h("tbody", rows));
}

function outcome({ status, converged, progress, fit_id }) {
  if (status === "succeeded" && !converged) return ["bad", "Not converged"];
  return {
    queued: ["neutral", "Queued"],
    running: ["active", `Running: ${progress.phase} ${percent(progress.fraction)}`],
    succeeded: ["good", fit_id ? "Predicted" : "Converged"],
    failed: ["bad", "Failed"],
    cancelled: ["neutral", "Cancelled"],
  }[status];
}

function nothingYet(status) {
  const start = h("a.button.primary", { href: "#/" }, "Run an example");
  return h("div.empty", h("p", status ? `There are no ${status} jobs.` : "There are no jobs yet."), !status && start);
}
