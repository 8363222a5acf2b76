// A batch's groups, with the troubled ones first, and the page of one group.

import { addressQuery, link, remember } from "../address.js";
import { json } from "../api.js";
import { h } from "../dom.js";
import { count, counted, estimateWithInterval, jobName } from "../format.js";
import { badge, pageHeading, prose, searchBox, section, verdictCard } from "../widgets.js";
import { loader } from "./loader.js";
import { pictureSection } from "./picture.js";
import { summarySection } from "./summary.js";
import { fitVerdict } from "./verdict.js";

const PAGE_SIZE = 20;

export function groupsSection({ id }, signal) {
  let search = addressQuery().get("search") ?? "";
  let [offset, total] = [Number(addressQuery().get("offset")) || 0, 0];
  const outlet = h("div");
  const load = loader(outlet, `jobs/${id}/groups`, signal);
  const position = h("span", { role: "status" });
  const [previous, next] = [-1, 1].map((step) =>
    h("button", { onclick: () => turnTo(offset + step * PAGE_SIZE) }, step < 0 ? "Previous" : "Next"),
  );

  function turnTo(wanted) {
    if (wanted < 0 || (wanted > 0 && wanted >= total)) return;
    remember({ search, offset: (offset = wanted) });
    load({ search, offset, limit: PAGE_SIZE }, draw);
  }

  function draw({ groups, total: matching }) {
    total = matching;
    previous.ariaDisabled = offset === 0;
    next.ariaDisabled = offset + PAGE_SIZE >= total;
    previous.hidden = next.hidden = total <= PAGE_SIZE;
    const range = total > PAGE_SIZE ? `${count(offset + 1)} to ${count(offset + groups.length)} of ` : "";
    position.textContent = range + counted(total, "group");
    if (groups.length === 0) return h("p.empty", "No group has that in its label.");
    return h(
      "ul.groups",
      groups.map((group) => groupEntry(id, group)),
    );
  }

  load({ search, offset, limit: PAGE_SIZE }, draw);
  const searching = searchBox("Search the groups", search, (text) => turnTo(((search = text), 0)));
  return section("Groups", searching, outlet, h("div.pager", position, previous, next));
}

function groupEntry(id, group) {
  const { label, error, converged, answer, summary, warnings } = group;
  const name = error
    ? h("strong", label || "(no label)")
    : h("a", { href: link(`jobs/${id}/group`, { label }) }, label);
  const figures = summary.map((row) => `\`${row.name}\` is ${estimateWithInterval(row)}`).join("; ");
  const words = error ?? (converged ? (answer ?? figures) : (warnings[0]?.message ?? ""));
  return h("li", h("div.actions", name, badge(...standing(group))), h("p", prose(words)));
}

function standing({ error, converged, fits_data, warnings }) {
  if (error) return ["bad", "Failed"];
  if (!converged) return ["bad", "Not converged"];
  if (fits_data === false || warnings.some(({ code }) => code === "poor_fit")) return ["bad", "Poor fit"];
  if (warnings.length > 0) return ["caution", counted(warnings.length, "warning")];
  return fits_data ? ["good", "Converged and fits"] : ["active", "Converged"];
}

export async function groupView(signal, id) {
  const label = addressQuery().get("label");
  const [job, { groups }] = await Promise.all([
    json(`jobs/${id}`, { signal }),
    json(`jobs/${id}/groups`, { query: { label }, signal }),
  ]);
  const group = groups.find((each) => each.label === label);
  if (!group) throw new Error("The batch has no such group.");
  const heading = pageHeading(label, ["One group of ", h("a", { href: `#/jobs/${id}` }, jobName(job))]);
  if (group.error) return h("div", heading, verdictCard("bad", "Failed", h("p", prose(group.error))));
  const summary = summarySection(group);
  if (job.fit_id) return h("div", heading, h("div.stack", fitVerdict(group), summary.element));
  json(`jobs/${id}/outline`, { query: { group: label }, signal }).then(summary.explain, () => {});
  const picture = group.converged && pictureSection(id, signal, label);
  return h("div", heading, h("div.stack", fitVerdict(group), picture, summary.element));
}
