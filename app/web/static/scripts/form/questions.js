// The form of one family on one table.

import { fill, h } from "../dom.js";
import { activeRoles, formulaOf, hasFormula, takeFormula } from "./answers.js";
import { labelled, paramField, roleField } from "./fields.js";

const FORMULA_HINT =
  "The choices above write it. You may also edit it, as in s(x) for a curve or a * b for an interaction.";

/** It edits `answers` in place, and calls `onChange` after each edit. */
export function questions(family, answers, table, onChange) {
  const roles = h("div.fields");
  const formula = h("input.formula", { oninput: typeFormula, autocapitalize: "off", spellcheck: "false" });
  let roleFields = [];

  function changed() {
    for (const each of roleFields) each.refresh();
    if (hasFormula(family) && document.activeElement !== formula) formula.value = formulaOf(family, answers, table);
    onChange();
  }

  function typeFormula() {
    takeFormula(family, answers, table, formula.value);
    showRoles();
  }

  function showRoles() {
    const active = answers.formula === null ? activeRoles(family, answers) : [];
    roleFields = active.map((role) => {
      const taken = () => active.flatMap((other) => (other === role ? [] : (answers.columns[other.name] ?? [])));
      return roleField(role, table, answers.columns[role.name] ?? [], taken, (names) => assign(role, names));
    });
    const back = h("button.link", { type: "button", onclick: useMenus }, "Go back to the menus");
    const own = answers.formula !== null && h("p.note.wide", "The formula below is your own. ", back);
    fill(
      roles,
      roleFields.map(({ element }) => element),
      own,
    );
    changed();
  }

  function assign(role, names) {
    answers.columns[role.name] = names;
    changed();
  }

  function useMenus() {
    answers.formula = null;
    showRoles();
    roles.querySelector("select")?.focus();
  }

  const param = (each) =>
    paramField(each, answers.params[each.name], (value) => {
      answers.params[each.name] = value;
      if (family.columns.some(({ when }) => each.name in when)) showRoles();
      else changed();
    });
  const setting = (name, read) => (event) => {
    answers[name] = read(event.target);
    changed();
  };
  const isWritten = ({ name }) => name === "formula" || name === "columns";
  const further = family.params.filter((each) => !each.question && !isWritten(each));
  const by = h(
    "select",
    { onchange: setting("by", (menu) => menu.value) },
    h("option", { value: "" }, "No: one fit for all rows"),
    table.columns.map(({ name }) => h("option", { value: name, selected: name === answers.by }, name)),
  );
  const loo = h("input", { type: "checkbox", checked: answers.loo, onchange: setting("loo", (box) => box.checked) });
  const label = h("input", { value: answers.label, maxlength: 200, oninput: setting("label", (box) => box.value) });
  const more = h(
    "details",
    { open: Boolean(answers.by) || further.some(({ name }) => answers.params[name] !== undefined) },
    h("summary", "More options"),
    h(
      "div.fields",
      labelled("A name for this job", label),
      labelled("Fit each group of a column separately?", by),
      further.map(param),
      h("label.wide", loo, "Keep what is needed to compare this fit with others"),
    ),
  );
  showRoles();
  return [
    h("div.fields", family.params.filter(({ question }) => question).map(param)),
    roles,
    hasFormula(family) && labelled("Formula", formula, FORMULA_HINT),
    more,
  ];
}
