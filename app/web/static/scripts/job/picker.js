// Picks a row of the summary by name: from a menu if there are few, and by typing if there are many.

import { fill, h } from "../dom.js";

const MAX_IN_MENU = 200;
const MAX_SUGGESTIONS = 30;

let lists = 0;

export function picker(label, rows, onPick) {
  const option = ({ name }) => h("option", { value: name }, name);
  const suggestions = h("datalist", { id: `suggestions-${lists++}` });
  const control =
    rows.length <= MAX_IN_MENU
      ? h("select", { onchange: pick }, rows.map(option))
      : h("input", { list: suggestions.id, autocapitalize: "off", oninput: suggest, onchange: pick });

  function suggest() {
    const typed = control.value.trim().toLowerCase();
    const matches = rows.filter(({ name }) => name.toLowerCase().includes(typed));
    fill(suggestions, matches.slice(0, MAX_SUGGESTIONS).map(option));
    control.setCustomValidity("");
  }

  function pick() {
    const row = rows.find(({ name }) => name.trim() === control.value.trim());
    control.setCustomValidity(row ? "" : "The summary has no such name.");
    if (row) onPick(row);
    else control.reportValidity();
  }

  return {
    element: [h("label", label, control), suggestions],
    set(row) {
      control.value = row.name;
      control.setCustomValidity("");
    },
  };
}
