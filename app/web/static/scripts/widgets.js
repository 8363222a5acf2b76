// Controls that several views use.

import { fill, h } from "./dom.js";
import { count } from "./format.js";

/** A card under a heading, with any controls beside the heading. */
export function section(title, controls, ...content) {
  return h("section.card", { "aria-label": title }, h("header", h("h2", title), controls), content);
}

/** A modal form. Resolves to true if it is submitted, and to false if it is dismissed. */
export function ask(title, submitButton, content) {
  const dismiss = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const onsubmit = (event) => {
    event.preventDefault();
    dialog.close("submitted");
  };
  const form = h("form", { onsubmit }, h("h2", title), content, h("div.actions", dismiss, submitButton));
  const dialog = document.body.appendChild(h("dialog", { "aria-label": title }, form));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "submitted");
    });
  });
}

/** An event handler that runs `action` one at a time, and puts the message of its failure in `outlet`. */
export function attempt(outlet, action) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (busy) return;
    const control = event.currentTarget;
    control.ariaBusy = busy = true;
    fill(outlet);
    try {
      await action();
    } catch (error) {
      if (error.name !== "AbortError") fill(outlet, error.message);
    }
    control.ariaBusy = busy = false;
  };
}

/** Where `attempt` puts its messages. It takes no room while it is empty. */
export function errorOutlet() {
  return h("p.error", { role: "alert" });
}

/** The server's sentences, which have code between backticks. */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));
}

export function warningList(warnings) {
  const items = warnings.map(({ code, message }) => h("li", h("code.tag", code), h("span", prose(message))));
  return items.length > 0 && h("ul.warnings", items);
}

/** Steps through rows, `size` at a time, and gives each page's rows to `show`. */
export function pager(size, show) {
  let rows, page;
  const position = h("span", { role: "status" });
  const [previous, next] = [-1, 1].map((step) =>
    h("button", { onclick: () => turnTo(page + step) }, step < 0 ? "Previous" : "Next"),
  );
  const element = h("div.pager", position, previous, next);

  function turnTo(wanted) {
    const last = Math.max(0, Math.ceil(rows.length / size) - 1);
    page = Math.min(Math.max(wanted, 0), last);
    const [first, end] = [page * size, Math.min(rows.length, (page + 1) * size)];
    element.hidden = last === 0;
    previous.ariaDisabled = page === 0; // Unlike `disabled`, this leaves the keyboard's focus where it is.
    next.ariaDisabled = page === last;
    fill(position, `${count(first + 1)} to ${count(end)} of ${count(rows.length)}`);
    show(rows.slice(first, end));
  }

  /** Start over with these rows, on the page that has the one at `index`. */
  function setRows(given, index = 0) {
    rows = given;
    turnTo(Math.floor(index / size));
  }

  return { element, setRows };
}
