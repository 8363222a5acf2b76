// The curl command that runs a job again.

import { address, submittedText } from "../api.js";
import { fill, h } from "../dom.js";
import { laidOut, withMember } from "../json/rewrite.js";
import { storedKey } from "../key.js";
import { attempt, errorOutlet, save, section, showError } from "../widgets.js";

/** A larger job goes in a file, which the command names. */
const MAX_INLINE_BYTES = 20_000;

export function repeatSection(job, signal) {
  const command = h("pre", { tabindex: 0, role: "group", "aria-label": "Command" });
  const note = h("p.note");
  const errors = errorOutlet();
  const copyButton = h("button", { "aria-live": "polite", onclick: attempt(errors, copy) }, "Copy");

  async function copy() {
    getSelection().selectAllChildren(command);
    // `navigator.clipboard` is absent from a page served over plain HTTP, as on a private network.
    if (!document.execCommand("copy")) throw new Error("The browser refused. Copy the selected text by hand.");
    getSelection().removeAllRanges();
    fill(copyButton, "Copied");
    setTimeout(() => fill(copyButton, "Copy"), 2000);
  }

  async function saveJob() {
    save(new Blob([withMember(await submittedText(job.id, Infinity), "seed", job.seed)]), "job.json");
  }

  function show(text) {
    fill(command, curl(job, text && laidOut(withMember(text, "seed", job.seed))));
    fill(
      note,
      !text && "This job is large, so save job.json first. ",
      promise(job),
      storedKey() && " Set DRAWBRIDGE_API_KEY to your key.",
    );
  }

  submittedText(job.id, MAX_INLINE_BYTES, signal).then(show, (error) => showError(errors, error));
  const actions = h("div.actions", h("button", { onclick: attempt(errors, saveJob) }, "Save job.json"), copyButton);
  const element = section("Repeat it with curl", actions, command, note, errors);
  element.classList.add("repeat");
  return element;
}

function promise({ result, status }) {
  if (status !== "succeeded") return "It submits the same job with the same seed.";
  const wasCutShort = result.warnings.some(
    ({ code, message }) => code === "deadline" || (code === "groups_failed" && /time/i.test(message)),
  );
  return wasCutShort
    ? "This run met its timeout, so how far it got depended on the clock. Another run will give other draws."
    : "The same job and seed give the same draws, unless a timeout cuts the run short.";
}

function curl({ fit_id }, body) {
  const lines = [
    `curl ${quoted(address(fit_id ? `jobs/${fit_id}/predict` : "jobs", { wait: 60 }))}`,
    storedKey() && '-H "Authorization: Bearer $DRAWBRIDGE_API_KEY"',
    "-H 'Content-Type: application/json'",
    `--data-binary ${body ? quoted(body) : "@job.json"}`,
  ];
  return lines.filter(Boolean).join(" \\\n  ");
}

/** For a POSIX shell, in which nothing between single quotes is special. */
function quoted(text) {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
