// Calls to the server. Paths are relative, so the page also works behind a proxy's prefix.

import { askForKey, storedKey } from "./key.js";

const PROBE_MILLISECONDS = 2000;

let isReachable = true;
let onConnection;

/** `status` is 0 if the server was out of reach. `faults` are a 422's `{pointer, detail}`. */
export class ApiError extends Error {
  constructor(message, status = 0, faults = []) {
    super(message);
    Object.assign(this, { status, faults });
  }

  /** Whether the same call may work a moment later, as it does after a restart. */
  get transient() {
    return [0, 429, 502, 503, 504].includes(this.status);
  }
}

export function address(path, query = {}) {
  const url = new URL(`v1/${path}`, document.baseURI);
  url.search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return url.href;
}

/** The response, if it is a success. When the server wants a key, this asks the user for one and tries again. */
export async function call(path, { query, method = "GET", body, headers: own, signal } = {}) {
  for (;;) {
    const key = storedKey();
    const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }), ...own };
    const request = { method, headers, body, signal, cache: "no-store" };
    const response = await fetch(address(path, query), request).catch(unreachable);
    noteConnection(![502, 503, 504].includes(response.status));
    if (response.ok) return response;
    if (response.status !== 401) throw await refusal(response);
    if (key === storedKey() && !(await askForKey())) throw new ApiError("This server needs an API key.", 401);
  }
}

export async function json(path, options) {
  return (await call(path, options)).json().catch(unreachable);
}

/** The text of a job as it was submitted, or null if it has over `maxBytes`. */
export async function submittedText(id, maxBytes, signal) {
  const response = await call(`jobs/${id}/request`, { signal });
  if (Number(response.headers.get("Content-Length")) <= maxBytes) return response.text();
  await response.body.cancel();
  return null;
}

export function isUnfinished(job) {
  return job.status === "queued" || job.status === "running";
}

export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** `listener` is told each time that the server goes out of reach, or comes back. */
export function followConnection(listener) {
  onConnection = listener;
}

async function noteConnection(reached) {
  if (reached === isReachable) return;
  onConnection((isReachable = reached));
  while (!isReachable) {
    await pause(PROBE_MILLISECONDS);
    const probe = await fetch(new URL("readyz", document.baseURI), { cache: "no-store" }).catch(() => null);
    if (probe?.ok) noteConnection(true);
  }
}

function unreachable(error) {
  if (error.name === "AbortError") throw error;
  noteConnection(false);
  throw new ApiError("The server is out of reach.");
}

async function refusal(response) {
  const problem = await response.json().catch(() => ({})); // A proxy's errors are not JSON.
  return new ApiError(problem.detail ?? `The server answered ${response.status}.`, response.status, problem.errors);
}
