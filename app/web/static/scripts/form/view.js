// The first page: a table, a question, and a short form that offers the table's columns.

import { json } from "../api.js";
import { checker } from "../checker.js";
import { fill, h } from "../dom.js";
import { keep, recall, setAside } from "../drafts.js";
import { openInEditor } from "../editor/view.js";
import { laidOut } from "../json/rewrite.js";
import { submit } from "../submit.js";
import { tableIfStored, tableSource } from "../table/source.js";
import { attempt, errorOutlet, faultList, pageHeading, section, warningList } from "../widgets.js";
import { answersOf, blankAnswers, fitToTable, jobOf, unanswered } from "./answers.js";
import { questions } from "./questions.js";

const DRAFT = "form";

export async function formView(signal) {
  const families = await readyMade(signal);
  // Each family keeps its own answers, so that a look at another loses none.
  const draft = recall(DRAFT) ?? { table: null, family: null, answers: {} };
  let table = draft.table && (await tableIfStored(draft.table, signal));
  const family = () => families.find(({ name }) => name === draft.family);
  const answers = () => (draft.answers[draft.family] ??= blankAnswers(family()));
  const job = () => JSON.stringify(jobOf(family(), answers(), table));

  const [errors, exampleErrors] = [errorOutlet(), errorOutlet()];
  const state = h("div.state", { role: "status", "aria-label": "Check" });
  const fields = h("div.stack");
  const footer = h("footer", h("button.primary", "Run"), errors);
  const form = h("form.stack", { onsubmit: attempt(errors, run, footer.firstChild) }, fields, state, footer);
  const details = section("3. The columns", null, form);
  const example = h("button", { onclick: attempt(exampleErrors, useExample) }, "Try an example");
  const source = tableSource(signal, { title: "1. Your table", draftName: "pasted", onChange: useTable });
  const check = checker(signal, {
    onSound: ({ warnings }) => showState(warnings.length ? "caution" : "good", "Ready to run", warningList(warnings)),
    onFaults: showFaults,
    onUnchecked: (message) => showState("neutral", "Not checked", h("p.quiet", message)),
  });
  const choices = families.map((each) => {
    const onchange = () => show((draft.family = each.name));
    const input = h("input", { type: "radio", name: "family", value: each.name, onchange });
    return h("label", input, h("span", each.question, h("code", each.name)));
  });

  function showState(tone, title, content) {
    state.dataset.tone = tone;
    state.ariaBusy = false;
    fill(state, h("p.toned", title), content);
  }

  function showFaults(faults) {
    showState("bad", "This cannot run yet", faultList(faults));
  }

  function changed() {
    keep(DRAFT, draft);
    fill(errors);
    const [open] = unanswered(family(), answers());
    check(open ? null : job());
    if (open) showState("neutral", `Choose a column for “${open.question}”`);
    else if (state.dataset.tone === "neutral" || !state.dataset.tone) showState("neutral", "Checking");
    else state.ariaBusy = true;
  }

  function useTable(chosen) {
    table = chosen;
    draft.table = table?.id ?? null;
    show();
  }

  function show() {
    for (const { firstChild: input } of choices) input.checked = input.value === draft.family;
    details.hidden = !table || !family();
    example.hidden = Boolean(table);
    check(null);
    if (details.hidden) return draft.table || draft.family ? keep(DRAFT, draft) : null;
    fitToTable(family(), answers(), table);
    fill(fields, questions(family(), answers(), table, changed));
  }

  async function useExample() {
    draft.family ??= families[0].name;
    const { example: whole, name } = family();
    await source.open(new File([JSON.stringify(whole.target.data)], `${name} example.json`));
    draft.answers[name] = { ...answersOf(family(), whole, table), loo: null };
    show();
    details.querySelector("select").focus();
  }

  async function run() {
    const [open] = unanswered(family(), answers());
    if (open) throw new Error(`Choose a column for “${open.question}” first.`);
    const whole = JSON.parse(job());
    const subject = whole.target.params.formula ?? family().name;
    whole.label ??= [...`${subject}, from ${table.label ?? "a table"}`].slice(0, 300).join("");
    try {
      await submit("jobs", JSON.stringify(whole), signal);
    } catch (error) {
      if (!error.faults?.length) throw error;
      showFaults(error.faults);
    }
  }

  const asJson = () => openInEditor("#/json", details.hidden ? undefined : laidOut(job()));
  source.show(table);
  show();
  return h(
    "div",
    pageHeading("New job", "Bring a table, and ask it a question.", h("button", { onclick: asJson }, "Edit as JSON")),
    h(
      "div.stack",
      source.element,
      section(
        "2. Your question",
        example,
        h("div.choices", { role: "radiogroup", "aria-label": "Question" }, choices),
        exampleErrors,
      ),
      details,
    ),
  );
}

/** Goes to the form with this job in it, if the form can hold all of it. Resolves to whether it did. */
export async function openInForm(job, signal) {
  const family = (await readyMade(signal)).find(({ name }) => name === job.target.family);
  const table = family && typeof job.target.table === "string" && (await tableIfStored(job.target.table, signal));
  if (!table) return false;
  const answers = answersOf(family, job, table);
  if (inOrder(jobOf(family, answers, table)) !== inOrder(job)) return false;
  if (answers.label.endsWith(`, from ${table.label ?? "a table"}`)) answers.label = ""; // The form wrote it.
  const draft = recall(DRAFT) ?? { answers: {} };
  const replaced = draft.answers[family.name];
  if (replaced && draft.table) {
    const own = await tableIfStored(draft.table, signal);
    if (own) fitToTable(family, replaced, own);
    if (own) setAside("jobs", laidOut(JSON.stringify(jobOf(family, replaced, own))));
  }
  keep(DRAFT, { table: table.id, family: family.name, answers: { ...draft.answers, [family.name]: answers } });
  location.replace("#/");
  return true;
}

async function readyMade(signal) {
  const { families } = await json("families", { signal });
  return families.filter(({ columns }) => columns.length > 0);
}

function inOrder(job) {
  const sorted = (value) => Object.fromEntries(Object.entries(value).sort(([a], [b]) => a.localeCompare(b)));
  return JSON.stringify(job, (_, value) => (value?.constructor === Object ? sorted(value) : value));
}
