// The form's answers as a job, and a job as answers. What each family asks for comes from the server.
//
// Answers are `{family, params, columns, formula, by, label, loo}`. `columns` has a list of names for each role, and
// `formula` is set only while the user's own says more than those can.

import { isDated, isNumeric } from "../table/preview.js";

/** Formulas invite comparison. Up to this size, the figures for one add little to the time of a fit. */
const MAX_ROWS_FOR_LOO = 20_000;
const PLAIN_NAME = /^(?!(?:and|or|not|for|in)$)[A-Za-z_]\w*$/;

export function blankAnswers(family) {
  return { family: family.name, params: {}, columns: {}, formula: null, by: "", label: "", loo: null };
}

export function hasFormula(family) {
  return family.columns.some(({ place }) => place !== "columns");
}

export function takesSeveral({ place }) {
  return place === "terms" || place === "groups";
}

/** The roles that apply under the choices made so far. */
export function activeRoles(family, { params }) {
  const chosen = (name) => params[name] ?? family.params.find((param) => param.name === name).default;
  const applies = ({ when }) => Object.entries(when).every(([name, values]) => values.includes(chosen(name)));
  return family.columns.filter(applies);
}

export function suits(role, column) {
  return role.holds === "anything" || isNumeric(column) || (role.holds === "times" && isDated(column));
}

/** The column that the server gives a role unasked, which the form must therefore show. */
export function namesake(role, table) {
  const isNamesake = ({ name }) => name.toLowerCase() === role.name;
  return role.place === "columns" && role.by_name ? table.columns.find(isNamesake)?.name : undefined;
}

/** Drops the names that the table lacks, and fills each empty role that has an obvious column. */
export function fitToTable(family, answers, table) {
  const names = new Set(table.columns.map(({ name }) => name));
  const dated = table.columns.filter(isDated);
  for (const role of family.columns) {
    const kept = (answers.columns[role.name] ?? []).filter((name) => names.has(name));
    const obvious = namesake(role, table) ?? (role.holds === "times" && dated.length === 1 && dated[0].name);
    answers.columns[role.name] = kept.length > 0 || !obvious ? kept : [obvious];
  }
  answers.loo ??= hasFormula(family) && table.rows <= MAX_ROWS_FOR_LOO;
  if (!names.has(answers.by)) answers.by = "";
}

export function unanswered(family, answers) {
  const isOpen = (role) => role.required && !answers.columns[role.name]?.length;
  return answers.formula === null ? activeRoles(family, answers).filter(isOpen) : [];
}

export function formulaOf(family, answers, table) {
  if (answers.formula !== null) return answers.formula;
  const roles = activeRoles(family, answers);
  const written = (place) =>
    roles
      .filter((role) => role.place === place)
      .flatMap((role) => (answers.columns[role.name] ?? []).map((name) => partOf(role, name, table)));
  if (written("outcome").length === 0) return "";
  const left = [family.left_side.replace("{}", () => written("outcome").join(", ")), ...written("addition")];
  return `${left.join(" | ")} ~ ${[...written("terms"), ...written("groups")].join(" + ") || "1"}`;
}

/** Takes a formula as typed. If the menus can say just the same, it becomes their answers. */
export function takeFormula(family, answers, table, text) {
  const [left, right = ""] = text.split("~");
  const [outcome, ...additions] = left.split("|").map((part) => part.trim());
  const [opening, closing] = family.left_side.split("{}");
  const outcomes = outcome.slice(opening.length, outcome.length - closing.length).split(",");
  const [columns, terms] = [{}, right.split("+")];
  for (const role of family.columns.filter(({ place }) => place !== "columns")) {
    const parts = role.place === "outcome" ? outcomes.splice(0, 1) : role.place === "addition" ? additions : terms;
    const names = new Map(table.columns.map(({ name }) => [partOf(role, name, table), name]));
    columns[role.name] = parts.map((part) => names.get(part.trim())).filter(Boolean);
  }
  const read = { ...answers, columns, formula: null };
  const isSame = formulaOf(family, read, table) === text.trim() && (!text.trim() || !unanswered(family, read).length);
  Object.assign(answers, isSame ? read : { formula: text });
}

export function jobOf(family, answers, table) {
  const params = Object.fromEntries(Object.entries(answers.params).filter(([, value]) => value !== undefined));
  if (hasFormula(family)) params.formula = formulaOf(family, answers, table);
  for (const { name, place } of activeRoles(family, answers)) {
    if (place === "columns" && answers.columns[name]?.length) (params.columns ??= {})[name] = answers.columns[name][0];
  }
  const { by, loo, label } = answers;
  const options = Object.entries({ by, loo: loo && !by, label: label.trim() }).filter(([, value]) => value);
  return { target: { family: family.name, table: table.id, params }, ...Object.fromEntries(options) };
}

/** The job may hold more than they can. Compare it with `jobOf` to tell. */
export function answersOf(family, { target, by, label, loo }, table) {
  const { formula, columns = {}, ...params } = target.params ?? {};
  const answers = { ...blankAnswers(family), params, by: by ?? "", label: label ?? "", loo: loo === true };
  for (const [role, name] of Object.entries(columns)) answers.columns[role] = [name];
  if (typeof formula === "string") takeFormula(family, answers, table, formula);
  return answers;
}

function partOf(role, name, table) {
  const written = PLAIN_NAME.test(name) ? name : `\`${name}\``;
  if (role.place === "addition") return `${role.name}(${written})`;
  if (role.place === "groups") return `(1 | ${written})`;
  if (role.place === "outcome") return written;
  const at = table.columns.findIndex((column) => column.name === name);
  if (isDated(table.columns[at])) return `as.numeric(${written})`;
  // The server reads digits as text only if they are codes, such as 007, and wants a formula to say so.
  const areCodes = table.columns[at].type === "text" && table.preview.every((cells) => /^\d*$/.test(cells[at] ?? ""));
  return areCodes ? `factor(${written})` : written;
}
