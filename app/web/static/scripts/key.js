// Asks for the API key, and keeps it: for this tab, or on this device if the user says so.

import { h } from "./dom.js";
import { discardDrafts, hasDrafts } from "./drafts.js";
import { ask } from "./widgets.js";

const KEY = "drawbridge.key";
/** When a key was last forgotten. A tab that holds another value has missed that, even if it was asleep. */
const FORGOTTEN = "drawbridge.forgotten";

let asking, forgetButton;

/** A tab stays with the key that it first used, so that its drafts never pass to one that another tab enters. */
export function storedKey() {
  const remembered = localStorage.getItem(KEY);
  if (remembered && !sessionStorage.getItem(KEY)) sessionStorage.setItem(KEY, remembered);
  return sessionStorage.getItem(KEY);
}

/** Resolves to whether a key was given. Calls that are refused together share one dialog. */
export function askForKey() {
  return (asking ??= showDialog().finally(() => (asking = null)));
}

/** Call it before anything is read from the tab's storage. */
export function offerToForgetKey(button) {
  const followOtherTabs = () => clearIfForgotten() && location.reload();
  clearIfForgotten();
  addEventListener("storage", followOtherTabs);
  addEventListener("pageshow", followOtherTabs);
  forgetButton = button;
  button.hidden = !storedKey();
  button.addEventListener("click", async () => {
    const warning = h("p", "Every tab of this page forgets its key, and loses what was written in it and not yet run.");
    if (!(await ask("Forget the key?", h("button.danger", "Forget"), warning))) return;
    localStorage.removeItem(KEY);
    localStorage.setItem(FORGOTTEN, Date.now());
    followOtherTabs();
  });
}

function clearIfForgotten() {
  const latest = localStorage.getItem(FORGOTTEN);
  if (sessionStorage.getItem(FORGOTTEN) === latest) return false;
  discardDrafts();
  sessionStorage.clear();
  if (latest) sessionStorage.setItem(FORGOTTEN, latest);
  return true;
}

async function showDialog() {
  const refused = storedKey();
  const key = h("input", {
    type: "password",
    required: true,
    autocomplete: "current-password",
    pattern: String.raw`\s*[!-~]+\s*`,
    title: "A key has no spaces or accents.",
  });
  const remember = h("input", { type: "checkbox" });
  // Only the user can tell a key that was renewed from one that belongs to someone else.
  const [own, others] = [0, 1].map(() => h("input", { type: "radio", name: "drafts", required: true }));
  const given = await ask("This server needs an API key", h("button.primary", "Continue"), [
    refused
      ? h("p.error", { role: "alert" }, "The server does not know that key.")
      : h("p.quiet", "A server that made its own key printed it at its first start, and keeps it in its data folder."),
    h("label.stacked", "API key", key),
    h("label", remember, "Remember it on this device"),
    hasDrafts() &&
      h(
        "fieldset.options",
        h("legend", "This tab has drafts from before"),
        h("label", own, "They are mine: keep them"),
        h("label", others, "Discard them"),
      ),
  ]);
  sessionStorage.removeItem(KEY);
  if (localStorage.getItem(KEY) === refused) localStorage.removeItem(KEY);
  if (given) sessionStorage.setItem(KEY, key.value.trim());
  if (given && remember.checked) localStorage.setItem(KEY, key.value.trim());
  forgetButton.hidden = !given;
  if (given && others.checked) {
    discardDrafts();
    location.reload();
    await new Promise(() => {}); // The refused call may hold a draft, and so must not be sent again.
  }
  return given;
}
