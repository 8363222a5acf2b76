# Generates a client from the server's OpenAPI document, and runs Fit.java with it:  sh run.sh sales.csv
# CLASSPATH must have the libraries that the generated client/pom.xml lists.
set -e
export DRAWBRIDGE_URL="${DRAWBRIDGE_URL:-http://localhost:8000}"
openapi-generator-cli generate -i "$DRAWBRIDGE_URL/openapi.json" -g java --library native -o client \
  -p openApiNullable=false,useJakartaEe=true,useOneOfDiscriminatorLookup=true \
  --global-property apiTests=false,modelTests=false,apiDocs=false,modelDocs=false >/dev/null
javac -d classes Fit.java $(find client/src/main -name '*.java')
java -cp "classes:$CLASSPATH" Fit "$@"
