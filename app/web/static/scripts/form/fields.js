// The controls of a family's form: one for each of its params, and one for each role of a column.

import { h } from "../dom.js";
import { count } from "../format.js";
import { prose } from "../widgets.js";
import { namesake, suits, takesSeveral } from "./answers.js";

/** Past this many columns, a list of them gets a filter. */
const MAX_LISTED = 40;

let fields = 0;

export function labelled(label, control, hint) {
  const id = `field-${fields++}`;
  control.id = id;
  if (hint) control.setAttribute("aria-describedby", `${id}-hint`);
  return h("div.labelled", h("label", { for: id }, label), control, hint && h("p.note", { id: `${id}-hint` }, hint));
}

/** `onChange` gets the param's value, or undefined for none. */
export function paramField(param, value, onChange) {
  const label = param.question || h("code", param.name);
  if (param.kind === "choice" || param.kind === "flag") {
    const choices = param.kind === "flag" ? ["true", "false"] : [...Object.keys(param.glosses), ...param.choices];
    const words = (choice) => (param.glosses[choice] ? `${param.glosses[choice]} (${choice})` : choice);
    const menu = h(
      "select",
      { onchange: () => onChange(menu.value || undefined) },
      param.default === null && h("option", { value: "" }, "Automatic"),
      [...new Set(choices)].map((choice) => h("option", { value: choice }, words(choice))),
    );
    menu.value = value ?? param.default ?? "";
    return labelled(label, menu, !param.question && prose(param.description));
  }
  const [read, write, how] = SPELLINGS[param.kind] ?? SPELLINGS.text;
  const oninput = () => onChange(control.value.trim() ? read(control.value.trim()) : undefined);
  const control = h(how ? "textarea" : "input", {
    oninput,
    rows: how && 2,
    autocapitalize: "off",
    spellcheck: "false",
  });
  control.value = value === undefined ? "" : write(value);
  return labelled(label, control, [prose(param.description), how]);
}

/** By a param's kind: from text to its value, back again, and how to write it. The server finds every fault. */
const SPELLINGS = {
  text: [(text) => text, String],
  numbers: [
    (text) => (text.startsWith("[") ? parsedOrText(text) : text),
    (value) => JSON.stringify(value).replaceAll('"', ""),
  ],
  labels: [lines, (value) => [value].flat().join("\n"), " Write one on each line."],
  texts: [
    (text) => (text.startsWith("{") ? parsedOrText(text) : Object.fromEntries(lines(text).map(pair))),
    (value) =>
      typeof value === "string"
        ? value
        : Object.entries(value)
            .map((each) => each.join(" = "))
            .join("\n"),
    " Write name = value on each line.",
  ],
};

function lines(text) {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}

function pair(line) {
  const [name, ...rest] = line.split("=");
  return [name.trim(), rest.join("=").trim()];
}

function parsedOrText(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** `onChange` gets a list of names. `taken()` gives the columns that other roles have. */
export function roleField(role, table, chosen, taken, onChange) {
  if (takesSeveral(role)) return columnList(role, table, chosen, taken, onChange);
  const option = ({ name }) => h("option", { value: name }, name);
  // A column of the wrong type is offered too, since the server's refusal names the cell that spoils it.
  const others = table.columns.filter((column) => !suits(role, column));
  const menu = h(
    "select",
    { onchange: () => onChange(menu.value ? [menu.value] : []) },
    !namesake(role, table) && h("option", { value: "" }, role.required ? "Choose a column…" : "None"),
    table.columns.filter((column) => suits(role, column)).map(option),
    others.length > 0 && h("optgroup", { label: "Not read as numbers" }, others.map(option)),
  );
  menu.value = chosen[0] ?? "";
  return { element: labelled(role.question, menu), refresh() {} };
}

/** The names keep the order in which they were ticked. */
function columnList(role, table, chosen, taken, onChange) {
  const list = h("div.chips");
  const filter = h("input", {
    type: "search",
    "aria-label": "Filter the columns",
    placeholder: "Filter",
    oninput: refresh,
  });
  const more = h("p.note");
  const offered = table.columns.filter(({ type }) => role.place === "terms" || type !== "number");
  const chips = new Map(offered.map(({ name }) => [name, chip(name)]));

  function chip(name) {
    const onchange = ({ target }) => {
      chosen = target.checked ? [...chosen, name] : chosen.filter((each) => each !== name);
      onChange(chosen);
    };
    return h("label", h("input", { type: "checkbox", checked: chosen.includes(name), onchange }), name);
  }

  function refresh() {
    const [wanted, others] = [filter.value.trim().toLowerCase(), taken()];
    let matches = 0;
    for (const [name, element] of chips) {
      const isMatch = !others.includes(name) && name.toLowerCase().includes(wanted);
      element.hidden = !chosen.includes(name) && (!isMatch || ++matches > MAX_LISTED);
    }
    more.textContent = matches > MAX_LISTED ? `Filter to reach ${count(matches - MAX_LISTED)} more.` : "";
    element.hidden = !filter.value && [...chips.values()].every((each) => each.hidden);
  }

  list.append(...chips.values());
  const hint = role.place === "terms" && h("p.note", "The answer speaks of the first that you tick.");
  const element = h("fieldset.wide", h("legend", role.question), chips.size > MAX_LISTED && filter, list, hint, more);
  return { element, refresh };
}
