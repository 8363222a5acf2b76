// Controls that several views use.

import { fill, h, setTitle } from "./dom.js";
import { count } from "./format.js";

const TYPING_MILLISECONDS = 250;
const KEEP_BLOB_MILLISECONDS = 60_000;

export function pageHeading(title, lead, controls) {
  setTitle(title);
  return h(
    "div.heading",
    h("div", h("h1", { tabindex: -1, dir: "auto" }, title), lead && h("p.quiet", lead)),
    controls,
  );
}

export function verdictCard(tone, title, ...content) {
  const words = h("div.words", h("h2.toned", title), content);
  return h("section.card.verdict", { "aria-label": "Verdict", "data-tone": tone }, words);
}

export function badge(tone, words) {
  return h("span.badge", { "data-tone": tone }, words);
}

/** For what may be wider than the screen. It takes the focus, so that the keyboard can scroll it. */
export function scroller(label, content) {
  return h("div.scrolls", { tabindex: 0, role: "group", "aria-label": label }, content);
}

/** `onSearch` gets the text once the typing pauses. */
export function searchBox(label, value, onSearch) {
  let timer;
  const oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => box.isConnected && onSearch(box.value.trim()), TYPING_MILLISECONDS);
  };
  const box = h("input", { type: "search", placeholder: label, "aria-label": label, maxlength: 200, value, oninput });
  return box;
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_BLOB_MILLISECONDS);
}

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

/**
 * An event handler that runs `action` one at a time, and puts the message of its failure in `outlet`.
 * `button`, or else the event's target, shows that it is busy.
 */
export function attempt(outlet, action, button) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (busy) return;
    const control = button ?? event.currentTarget;
    control.ariaBusy = busy = true;
    fill(outlet);
    try {
      await action();
    } catch (error) {
      showError(outlet, error);
    }
    control.ariaBusy = busy = false;
  };
}

/** Where `attempt` puts its messages. It takes no room while it is empty. */
export function errorOutlet() {
  return h("p.error", { role: "alert" });
}

export function showError(outlet, error) {
  if (error.name !== "AbortError") fill(outlet, h("span", { "data-passing": Boolean(error.transient) }, error.message));
}

/** Once the server is back, messages that it was out of reach are no longer true. */
export function clearPassingErrors() {
  for (const message of document.querySelectorAll("[data-passing]")) message.remove();
}

export function faultList(faults) {
  const countsRows = faults.some(({ detail }) => /\brow \d/.test(detail));
  const note = countsRows && h("li.note", "Row 0 is the first below the headings.");
  return h(
    "ul.faults",
    faults.map(({ detail }) => h("li", prose(detail))),
    note,
  );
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
