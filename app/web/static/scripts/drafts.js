// What the user has written and not yet run. It lasts as long as the tab, and goes when the key is forgotten.

const PREFIX = "drawbridge.draft.";

/** What the tab's storage had no room for. The browser then asks before the page is left. */
const unsaved = new Map();

addEventListener("beforeunload", (event) => unsaved.size > 0 && event.preventDefault());

export function recall(name) {
  return JSON.parse(unsaved.get(name) ?? sessionStorage.getItem(PREFIX + name));
}

/** Null removes a draft. Returns whether every draft would outlive a reload. */
export function keep(name, value) {
  unsaved.delete(name);
  if (value === null) sessionStorage.removeItem(PREFIX + name);
  else unsaved.set(name, JSON.stringify(value));
  for (const [each, text] of [...unsaved].reverse()) {
    try {
      sessionStorage.setItem(PREFIX + each, text);
      unsaved.delete(each);
    } catch {
      // It is tried again at the next change, which may have made room.
    }
  }
  return unsaved.size === 0;
}

/** The texts for `path` that others have replaced, the latest first. */
export function earlierTexts(path) {
  return recall(`earlier.${path}`) ?? [];
}

export function setAside(path, text) {
  keep(`earlier.${path}`, [text, ...earlierTexts(path).filter((each) => each !== text)]);
}

export function takeBack(path, text) {
  const rest = earlierTexts(path).filter((each) => each !== text);
  keep(`earlier.${path}`, rest.length > 0 ? rest : null);
}

export function hasDrafts() {
  return unsaved.size > 0 || storedNames().length > 0;
}

export function discardDrafts() {
  unsaved.clear();
  for (const name of storedNames()) sessionStorage.removeItem(name);
}

function storedNames() {
  return Object.keys(sessionStorage).filter((name) => name.startsWith(PREFIX));
}
