// Submits a job, waits for it and reads its draws, with types generated from the server's OpenAPI document:
//   npm install && npm start
import createClient from "openapi-fetch";
import type { components, paths } from "./drawbridge.js";

type Schemas = components["schemas"];

const key = process.env.DRAWBRIDGE_API_KEY;
const client = createClient<paths>({
  baseUrl: process.env.DRAWBRIDGE_URL ?? "http://localhost:8000",
  headers: key ? { Authorization: `Bearer ${key}` } : {},
});

function unwrap<T>({ data, error }: { data?: T; error?: Schemas["ProblemDocument"] }): T {
  if (data === undefined) throw new Error(`${error?.status}: ${error?.detail}`);
  return data;
}

// `family` decides which other keys the target has, and what its `params` are.
const body: Schemas["Job"] = {
  target: { family: "custom", model: ["p ~ beta(1, 1)", "k ~ binomial(n, p)"], data: { k: 7, n: 20 } },
  seed: 1,
};

let job = unwrap(await client.POST("/v1/jobs", { body }));
const path = { id: job.id };
while (job.status === "queued" || job.status === "running") {
  job = unwrap(await client.GET("/v1/jobs/{id}", { params: { path, query: { wait: 25 } } }));
}
if (!job.result?.converged) {
  throw new Error(`No answer: ${job.error?.message ?? job.result?.warnings.map((each) => each.message) ?? job.status}`);
}

const samples = unwrap(await client.GET("/v1/jobs/{id}/samples", { params: { path } }));
if (typeof samples === "string") throw new Error("Only a format other than JSON comes as text.");
const p = samples.p.flat() as number[]; // From [chain][draw].
console.log(`${p.length} draws of p, with mean ${p.reduce((sum, value) => sum + value) / p.length}`);
