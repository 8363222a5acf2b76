// The registry in the editor: a menu of its examples, and the reference for the family in the text.

import { fill, h } from "../dom.js";
import { laidOut } from "../json/rewrite.js";
import { prose } from "../widgets.js";

const KINDS = { model: "Ready-made models", custom: "Your own model", distribution: "Distributions" };
const STATEMENTS = [
  ["mu ~ normal(0, 10)", "A parameter and its prior."],
  ["b[3] ~ normal(0, 1)", "Three of them."],
  ["a[city] ~ normal(mu, 1)", "One for each value in the data column `city`."],
  ["y ~ normal(a[city], 2)", "An observation, if `y` is in the data."],
  ["rising = b[0] > 0", "A derived quantity. The mean of this one is a probability."],
];

export function exampleText(family) {
  return laidOut(JSON.stringify(family.example));
}

/** The family whose example a newcomer sees. */
export function firstFamily(families) {
  return families.find(({ name }) => name === "regression") ?? families.find(({ kind }) => kind === "custom");
}

/** `follow(text)` makes the menu and the reference show the family that a job names. */
export function familyGuide(families, onPick) {
  const named = (name) => families.find((family) => family.name === name);
  const groups = Object.entries(KINDS).map(([kind, label]) => {
    const names = families.filter((family) => family.kind === kind).map(({ name }) => name);
    return (
      names.length > 0 &&
      h(
        "optgroup",
        { label },
        names.sort().map((name) => h("option", name)),
      )
    );
  });
  const menu = h(
    "select",
    { onchange: () => onPick(exampleText(named(menu.value))) },
    h("option", { value: "", disabled: true }, "Choose…"),
    groups,
  );
  const reference = h("section.card.reference", { "aria-label": "Family", hidden: true });
  let shown;

  function follow(text) {
    const family = named(/"family"[\s:[]*"([^"]*)"/.exec(text)?.[1].toLowerCase());
    menu.value = family && text === exampleText(family) ? family.name : "";
    if (family && family !== shown) fill(reference, describe((shown = family))).hidden = false;
  }

  return { menu: h("label", "Example", menu), reference, follow };
}

function describe({ name, kind, summary, support, params }) {
  const entries = params.map((param) => [
    h("dt", h("code", param.name), param.required && h("span.quiet", " required")),
    h("dd", prose(param.description), param.choices.length > 0 && h("div.tags", param.choices.map(choiceTag))),
  ]);
  return [
    h("h2", h("code", name)),
    h("p", prose(summary), kind === "distribution" && prose(` Values: ${support}.`)),
    kind === "custom" ? h("dl", STATEMENTS.map(statementEntry)) : h("dl", entries),
  ];
}

function statementEntry([statement, meaning]) {
  return [h("dt", h("code", statement)), h("dd", prose(meaning))];
}

function choiceTag(choice) {
  return h("code.tag", choice);
}
