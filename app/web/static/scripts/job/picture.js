// The picture that suits a fit, along whichever of its columns the user picks.

import { addressQuery, remember } from "../address.js";
import { fill, h } from "../dom.js";
import { panelPlot } from "../plots/panel.js";
import { prose, section } from "../widgets.js";
import { loader } from "./loader.js";

export function pictureSection(id, signal, group) {
  const outlet = h("div.picture", h("p.empty.quiet", "Drawing the picture…"));
  const load = loader(outlet, `jobs/${id}/plots/fit`, signal);
  const menu = h("select", { onchange: choose });
  const chooser = h("label", { hidden: true }, "Show", menu);

  function choose() {
    remember({ view: menu.value });
    load({ group, view: menu.value }, draw);
  }

  function draw({ views, view, panels, note }) {
    if (menu.length === 0)
      fill(
        menu,
        views.map((name) => h("option", { value: name }, name)),
      ).value = view;
    chooser.hidden = views.length < 2;
    return note ? h("p.quiet", prose(note)) : panels.map(panelPlot);
  }

  load({ group, view: addressQuery().get("view") }, draw);
  return section("The data and the fit", chooser, outlet);
}
