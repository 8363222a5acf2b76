// Picks a row of the summary by name: from a menu if there are few, and by typing if there are many.
// Part of a name picks the first that has it.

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
  const status = h("span.error", { role: "status" });
  let chosen;

  function matching() {
    const typed = control.value.trim().toLowerCase();
    return rows.filter(({ name }) => name.toLowerCase().includes(typed));
  }

  function suggest() {
    fill(suggestions, matching().slice(0, MAX_SUGGESTIONS).map(option));
    fill(status);
  }

  function pick() {
    const row = rows.find(({ name }) => name.trim() === control.value.trim()) ?? matching()[0];
    fill(status, !row && `No name has “${control.value}” in it.`);
    control.value = (chosen = row ?? chosen).name; // The field never names one element over the plots of another.
    if (row) onPick(row);
  }

  return {
    element: [h("label", label, control), suggestions, status],
    set(row) {
      control.value = (chosen = row).name;
      fill(status);
    },
  };
}
