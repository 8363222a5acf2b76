// Submits a job, waits for it and reads its draws, with nothing but Node 26:  node fit.mjs
const url = process.env.DRAWBRIDGE_URL ?? "http://localhost:8000";
const key = process.env.DRAWBRIDGE_API_KEY;

async function call(path, body) {
  const response = await fetch(url + path, {
    method: body ? "POST" : "GET",
    headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${response.status}: ${await response.text()}`);
  return response.json();
}

let job = await call("/v1/jobs", {
  target: { family: "custom", model: ["p ~ beta(1, 1)", "k ~ binomial(n, p)"], data: { k: 7, n: 20 } },
  seed: 1,
});
while (job.status === "queued" || job.status === "running") {
  job = await call(`/v1/jobs/${job.id}?wait=25`);
}
if (!job.converged) throw new Error(`No answer: ${JSON.stringify(job.error ?? job.result?.warnings ?? job.status)}`);

const samples = await call(`/v1/jobs/${job.id}/samples`);
const p = samples.p.flat(); // From [chain][draw].
console.log(`${p.length} draws of p, with mean ${p.reduce((sum, value) => sum + value) / p.length}`);
