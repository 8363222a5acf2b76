#!/bin/sh
# Submits a job, waits for it and reads its draws, with curl and jq:  sh fit.sh
set -eu

url=${DRAWBRIDGE_URL:-http://localhost:8000}
call() {
  curl --silent --show-error --fail-with-body ${DRAWBRIDGE_API_KEY:+--oauth2-bearer "$DRAWBRIDGE_API_KEY"} "$@"
}
fail() {
  printf '%s\n' "$1" >&2
  exit 1
}
field() {
  printf '%s' "$job" | jq --raw-output "$1"
}

job=$(call "$url/v1/jobs" -H 'Content-Type: application/json' -d '{
  "target": {"family": "custom", "model": ["p ~ beta(1, 1)", "k ~ binomial(n, p)"], "data": {"k": 7, "n": 20}},
  "seed": 1}') || fail "$job"
id=$(field .id)

while [ "$(field '.status == "queued" or .status == "running"')" = true ]; do
  job=$(call "$url/v1/jobs/$id?wait=25") || fail "$job"
done
[ "$(field .converged)" = true ] || fail "No answer: $(field '.error.message // .result.warnings // .status')"

samples=$(call "$url/v1/jobs/$id/samples") || fail "$samples"
printf '%s' "$samples" | jq --raw-output '.p | flatten | "\(length) draws of p, with mean \(add / length)"'
