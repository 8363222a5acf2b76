# Generates a client from the server's OpenAPI document, and runs fit.go with it:  sh run.sh sales.csv
set -e
export DRAWBRIDGE_URL="${DRAWBRIDGE_URL:-http://localhost:8000}"
openapi-generator-cli generate -i "$DRAWBRIDGE_URL/openapi.json" -g go -o drawbridge --package-name drawbridge \
  -p withGoMod=false \
  --global-property apiTests=false,apiDocs=false,modelDocs=false >/dev/null
go run -mod=mod . "$@"
