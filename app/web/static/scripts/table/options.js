// How a text file is to be read, for when the server cannot tell or has read it otherwise than meant.

import { h } from "../dom.js";

const CHOICES = {
  charset: [
    "Encoding (charset)",
    { "windows-1252": "Western, as from Excel", "windows-1250": "Central European", "windows-1251": "Cyrillic" },
    { shift_jis: "Japanese", gb18030: "Chinese", "utf-16": "UTF-16" },
  ],
  decimal: ["Decimal mark", { point: "Point: 1.5", comma: "Comma: 1,5" }],
  dates: ["Dates", { dmy: "Day first (dmy)", mdy: "Month first (mdy)" }],
  separator: ["Separator", { comma: "Comma", semicolon: "Semicolon", tab: "Tab", pipe: "Pipe" }],
};

export function readingOptions(onchange) {
  const menus = Object.entries(CHOICES).map(([name, [label, ...choices]]) => {
    const options = choices.flatMap(Object.entries).map(([value, words]) => h("option", { value }, words));
    return h("label.stacked", label, h("select", { name }, h("option", { value: "" }, "Automatic"), options));
  });
  const header = h("label.stacked", "Row of the header", h("input", { name: "header", type: "number", min: 1 }));
  const form = h("form.fields", { onchange, onsubmit: (event) => event.preventDefault() }, menus, header);
  return {
    element: h("details", { hidden: true }, h("summary", "How to read the file"), form),
    reset: () => form.reset(),
    values: () => Object.fromEntries(new FormData(form)),
  };
}
