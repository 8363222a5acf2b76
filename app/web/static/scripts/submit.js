// Submits a job once, however often it is sent: by a double click, or again after a reply was lost.

import { json } from "./api.js";

const ITEM = "drawbridge.submission";

/** Posts `body` to `path`, and goes to the job's page. */
export async function submit(path, body, signal) {
  if (signal.aborted) return; // The view stays on the screen while the job's page loads.
  const job = await json(path, { method: "POST", body, headers: { "Idempotency-Key": keyFor(path + body) } });
  if (signal.aborted) return;
  // Once its page is reached, the user knows of the job, and may mean to run it again.
  signal.addEventListener("abort", () => sessionStorage.removeItem(ITEM));
  location.hash = `#/jobs/${job.id}`;
}

export function randomKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/** The same for the same text, even after a reload, until a job's page has been reached. */
function keyFor(text) {
  if (!sessionStorage.getItem(ITEM)) sessionStorage.setItem(ITEM, randomKey());
  let hash = 0x811c9dc5; // FNV-1a, since a page that is served over plain HTTP has no `crypto.subtle`.
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return `${sessionStorage.getItem(ITEM)}-${hash >>> 0}`;
}
