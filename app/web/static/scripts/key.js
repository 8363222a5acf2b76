// Asks for the API key, and keeps it: for this tab, or on this device if the user says so.

import { h } from "./dom.js";
import { ask } from "./widgets.js";

const ITEM = "drawbridge.key";

let asking, forgetButton;

export function storedKey() {
  return sessionStorage.getItem(ITEM) ?? localStorage.getItem(ITEM);
}

/** Resolves to whether a key was given. Calls that are refused together share one dialog. */
export function askForKey() {
  return (asking ??= showDialog().finally(() => (asking = null)));
}

export function offerToForgetKey(button) {
  forgetButton = button;
  button.hidden = !storedKey();
  button.addEventListener("click", () => {
    sessionStorage.clear(); // The draft too, which may hold data.
    localStorage.removeItem(ITEM);
    location.reload();
  });
}

async function showDialog() {
  const key = h("input", {
    type: "password",
    required: true,
    autocomplete: "current-password",
    pattern: String.raw`\s*[!-~]+\s*`,
    title: "A key has no spaces or accents.",
  });
  const remember = h("input", { type: "checkbox" });
  const given = await ask("This server needs an API key", h("button.primary", "Continue"), [
    storedKey()
      ? h("p.error", { role: "alert" }, "The server does not know that key.")
      : h("p.quiet", "A server that made its own key printed it at its first start, and keeps it in its data folder."),
    h("label.stacked", "API key", key),
    h("label", remember, "Remember it on this device"),
  ]);
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(ITEM);
  if (given) (remember.checked ? localStorage : sessionStorage).setItem(ITEM, key.value.trim());
  forgetButton.hidden = !given;
  return given;
}
