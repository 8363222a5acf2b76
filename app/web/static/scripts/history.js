// Past jobs, newest first. The address holds the filter, the search, the page and the fits that are picked.

import { addressQuery, link, remember } from "./address.js";
import { json, pause } from "./api.js";
import { fill, h } from "./dom.js";
import { duration, jobName, jobSubject, moment, percent } from "./format.js";
import { attempt, badge, errorOutlet, pageHeading, searchBox, showError } from "./widgets.js";

const FILTERS = ["", "queued", "running", "succeeded", "failed", "cancelled"];
const PAGE_SIZE = 25;
const REFRESH_MILLISECONDS = 2000;

export async function historyView(signal) {
  const query = addressQuery();
  const status = query.get("status") ?? "";
  const listed = (name) => query.get(name)?.split(",") ?? [];
  const picked = new Set(listed("picked"));
  /** The cursors of the pages on the way to the one shown, which is the last. The first page has none. */
  let way = listed("pages");
  let search = query.get("search") ?? "";
  let page, isStale, latest;

  const body = h("div");
  const errors = errorOutlet();
  const newer = h("button", { onclick: attempt(errors, () => way.length > 0 && turn(way.slice(0, -1))) }, "Newer");
  const next = () => page.next_cursor && turn([...way, page.next_cursor]);
  const older = h("button", { onclick: attempt(errors, next) }, "Older");
  const paging = h("div.pager", newer, older);
  const compare = h("button", { onclick: attempt(errors, comparePicked) });
  const filters = h("div.filters");

  async function turn(wanted) {
    const own = (latest = {});
    const found = await json("jobs", { query: { status, search, cursor: wanted.at(-1), limit: PAGE_SIZE }, signal });
    if (own !== latest) return;
    way = wanted;
    showControls();
    if (isStale || JSON.stringify(found) !== JSON.stringify(page)) show(found, false);
  }

  function show(found, stale) {
    [page, isStale] = [found, stale];
    const focused = body.contains(document.activeElement) && document.activeElement.dataset.place;
    fill(body, page.jobs.length ? table(page.jobs.map(row)) : nothingYet(status, search));
    if (focused) body.querySelector(`[data-place="${focused}"]`)?.focus({ preventScroll: true });
    showControls();
  }

  function showControls() {
    if (signal.aborted) return;
    const state = { search, pages: way.join(), picked: [...picked].join() };
    if (location.hash !== link("jobs", { status, ...state })) remember(state);
    newer.ariaDisabled = way.length === 0;
    older.ariaDisabled = !page?.next_cursor;
    paging.hidden = way.length === 0 && !page?.next_cursor;
    compare.textContent = picked.size > 1 ? `Compare ${picked.size} fits` : "Compare";
    compare.classList.toggle("primary", picked.size > 1);
    FILTERS.forEach((each, at) => (filters.children[at].href = link("jobs", { ...state, pages: "", status: each })));
  }

  function comparePicked() {
    if (picked.size < 2) throw new Error("Tick two or more fits of the same data, and then compare them.");
    location.hash = link("compare", { jobs: [...picked].join() });
  }

  function row(job) {
    const seconds = (new Date(job.finished_at) - new Date(job.started_at)) / 1000;
    const onchange = ({ target }) => {
      picked[target.checked ? "add" : "delete"](job.id);
      fill(errors);
      showControls();
    };
    const box = { type: "checkbox", "aria-label": `Pick ${jobName(job)}`, checked: picked.has(job.id), onchange };
    const isFit = job.status === "succeeded" && !job.fit_id && !job.by;
    const name = h("a", { href: `#/jobs/${job.id}`, dir: "auto", "data-place": job.id }, jobName(job));
    return h(
      "tr",
      h("td.pick", isFit && h("input", { ...box, "data-place": `pick-${job.id}` })),
      h("th", { scope: "row" }, name, h("div.note", jobSubject(job))),
      h("td", badge(...outcome(job, isStale))),
      h("td.quiet", moment(job.created_at)),
      h("td.quiet", job.started_at && job.finished_at && duration(seconds)),
    );
  }

  async function refresh(wanted) {
    try {
      await turn(wanted);
    } catch (error) {
      if (signal.aborted) return;
      if (!isStale) show(page, true);
      if (error.status) showError(errors, error);
      return error;
    }
  }

  async function keepFresh() {
    while (!signal.aborted) {
      const before = latest;
      await pause(REFRESH_MILLISECONDS);
      if (document.hidden || signal.aborted || before !== latest) continue;
      const wasStale = isStale;
      const error = await refresh(way);
      if (error?.status === 401) return;
      if (wasStale && !error) fill(errors);
    }
  }

  fill(
    filters,
    FILTERS.map((each) => h("a", { "aria-current": each === status && "true" }, each || "all")),
  );
  await turn(way);
  keepFresh();
  const searching = searchBox("Search by name, family or formula", search, (text) => refresh(((search = text), [])));
  const card = h(
    "section.card.history",
    { "aria-label": "Past jobs" },
    h("header", searching, compare),
    errors,
    body,
    paging,
  );
  return h("div", pageHeading("Jobs", null, filters), card);
}

function table(rows) {
  const headings = ["Job", "Outcome", "Submitted", "Ran for"].map((name) => h("th", { scope: "col" }, name));
  return h(
    "table",
    h("thead", h("tr", h("th", { scope: "col" }, h("span.unseen", "Pick")), headings)),
    h("tbody", rows),
  );
}

function outcome({ status, converged, fits_data, progress, fit_id, by }, isStale) {
  if (isStale && (status === "queued" || status === "running")) return ["neutral", "Unknown"];
  if (status === "succeeded" && !converged) return ["bad", by ? "Some groups have no result" : "Not converged"];
  if (fits_data === false) return ["bad", by ? "Some groups fit poorly" : "Poor fit"];
  return {
    queued: ["neutral", "Queued"],
    running: ["active", `Running: ${progress.phase} ${percent(progress.fraction)}`],
    succeeded: fits_data ? ["good", "Converged and fits"] : ["active", fit_id ? "Predicted" : "Converged"],
    failed: ["bad", "Failed"],
    cancelled: ["neutral", "Cancelled"],
  }[status];
}

function nothingYet(status, search) {
  if (search) return h("div.empty", h("p", "No job matches that."));
  const start = h("a.button.primary", { href: "#/" }, "Start one");
  return h("div.empty", h("p", status ? `There are no ${status} jobs.` : "There are no jobs yet."), !status && start);
}
