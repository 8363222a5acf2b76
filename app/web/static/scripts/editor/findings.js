// What the server says of the text in the field: its faults, or the variables of a sound job.

import { fill, h } from "../dom.js";
import { bytes, count, counted } from "../format.js";
import { warningList } from "../widgets.js";
import { placeOf } from "./places.js";

const MAX_LISTED = 24;

export function findings(field) {
  const element = h("section.card.findings", { "aria-label": "Check", "aria-live": "polite" });

  function show(tone, title, ...content) {
    element.dataset.tone = tone;
    element.ariaBusy = false;
    fill(element, h("h2.toned", title), content);
  }

  return {
    element,

    showNote(title, text) {
      show("neutral", title, h("p.quiet", text));
    },

    /** Returns the place of the first fault that has one. */
    showFaults(faults) {
      const places = faults.map((fault) => placeOf(field.text(), fault));
      field.mark(places.filter(Boolean));
      const items = faults.map(({ detail }, index) => {
        const place = places[index];
        const link = place && h("button.link", { onclick: () => field.select(place) }, `Line ${count(place.line)}`);
        return h("li", link, h("span", detail));
      });
      show("bad", `${counted(faults.length, "problem")} to fix`, h("ul.faults", items));
      return places.find(Boolean);
    },

    showValidation({ variables, observed, warnings, output_bytes }) {
      const withRole = (role) => variables.filter((variable) => variable.role === role);
      const rows = [
        ["Estimates", withRole("parameter")],
        ["Derives", withRole("derived").filter((variable) => variable.reported)],
        ["Observes", observed],
      ].map(([term, listed]) => listed.length > 0 && [h("dt", term), h("dd.tags", tags(listed))]);
      const size = [h("dt", "Stores"), h("dd", `about ${bytes(output_bytes)} of draws`)];
      const unobserved =
        observed.length === 0 && h("p", "No data are on the left of a ~ statement, so none are observed.");
      const tone = warnings.length > 0 || unobserved ? "caution" : "good";
      show(tone, "Ready to run", unobserved, h("dl.facts", rows, size), warningList(warnings));
    },
  };
}

function tags(variables) {
  const shown = variables
    .slice(0, MAX_LISTED)
    .map(({ name, shape }) => h("code.tag", shape.length ? `${name}[${shape.join(", ")}]` : name));
  return [shown, variables.length > MAX_LISTED && `and ${count(variables.length - MAX_LISTED)} more`];
}
