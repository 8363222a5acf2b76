import os
import subprocess
import sys

import jsonschema
import pytest

from drawbridge.samplers.families.registry import FAMILIES
from tests.app.conftest import ALICE
from tests.app.harness import SMALL

# Left out: the checks that every job in the schema is accepted, and that every other spelling is refused.
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance,"
CHECKS += "response_schema_conformance"
OPERATION_IDS = {
    "post /v1/jobs": "submit_job",
    "get /v1/jobs": "list_jobs",
    "get /v1/jobs/{id}": "get_job",
    "delete /v1/jobs/{id}": "delete_job",
    "get /v1/jobs/{id}/request": "get_job_request",
    "post /v1/jobs/{id}/cancel": "cancel_job",
    "post /v1/jobs/{id}/predict": "predict",
    "get /v1/jobs/{id}/events": "watch_job",
    "get /v1/jobs/{id}/custom": "get_job_as_custom",
    "get /v1/jobs/{id}/summary": "get_summary",
    "get /v1/jobs/{id}/samples": "get_samples",
    "get /v1/jobs/{id}/groups": "list_groups",
    "get /v1/jobs/{id}/outline": "get_outline",
    "get /v1/jobs/{id}/plots/fit": "get_picture",
    "get /v1/jobs/{id}/plots/element": "get_element_plots",
    "get /v1/jobs/{id}/plots/pair": "get_pair_plot",
    "get /v1/compare": "compare_fits",
    "post /v1/validate": "validate_job",
    "post /v1/tables": "upload_table",
    "get /v1/tables": "list_tables",
    "get /v1/tables/{id}": "get_table",
    "get /v1/tables/{id}/rows": "get_table_rows",
    "delete /v1/tables/{id}": "delete_table",
    "post /v1/jobs/{id}/score": "score",
    "put /v1/names/{name}": "put_name",
    "get /v1/names": "list_names",
    "get /v1/names/{name}": "get_name",
    "delete /v1/names/{name}": "delete_name",
    "get /v1/families": "list_families",
    "get /v1/families/{name}": "get_family",
    "get /healthz": "get_health",
    "get /readyz": "get_readiness",
    "get /metrics": "get_metrics",
}


@pytest.fixture(scope="module")
def document(service):
    return service.client.get("/openapi.json").json()


def validator(document, name):
    return jsonschema.Draft202012Validator(document | {"$ref": f"#/components/schemas/{name}"})


def test_every_familys_example_fits_the_job_schema(document):
    schema = validator(document, "Job")
    for family in FAMILIES.values():
        schema.validate(family.example)
    assert not schema.is_valid({"target": {"family": "beta", "params": {"alpha": 1, "beta": 1, "sd": 1}}})


def test_a_result_has_only_documented_and_described_fields(service, document):
    job = service.run(SMALL, include="samples")
    validator(document, "JobState").validate(job)
    properties = document["components"]["schemas"]["Result"]["properties"]
    assert set(job["result"]) == set(properties)
    assert "flag" in properties["converged"]["description"]


def operations(document):
    return {f"{method} {path}": each for path, methods in document["paths"].items() for method, each in methods.items()}


def test_operation_ids_never_change(document):
    assert {route: operation["operationId"] for route, operation in operations(document).items()} == OPERATION_IDS


def test_every_example_fits_its_schema(document):
    parts = [
        part
        for each in operations(document).values()
        for part in [each.get("requestBody", {}), *each["responses"].values()]
    ]
    contents = [content for part in parts for content in part.get("content", {}).values() if "examples" in content]
    models = {content["schema"]["$ref"].rpartition("/")[2]: content["examples"] for content in contents}
    assert set(models) == {"Job", "JobState", "PredictionRequest", "ValidationProblem"}
    for content in contents:
        for example in content["examples"].values():
            jsonschema.validate(example["value"], document | content["schema"], jsonschema.Draft202012Validator)


def test_a_target_is_a_union_that_its_family_tells_apart(document):
    schemas = document["components"]["schemas"]
    target = schemas["Job"]["properties"]["target"]
    mapping = target["discriminator"]["mapping"]
    assert sorted(mapping.values()) == sorted(member["$ref"] for member in target["oneOf"])
    constants = {
        name: schemas[ref.rpartition("/")[2]]["properties"]["family"]["const"] for name, ref in mapping.items()
    }
    assert constants == {name: name for name in FAMILIES}


def test_every_operation_is_described_and_has_typed_responses(document):
    tags = {tag["name"] for tag in document["tags"]}
    for operation in operations(document).values():
        assert operation["description"]
        assert set(operation["tags"]) <= tags
        assert all(parameter.get("description") for parameter in operation.get("parameters", ())), operation[
            "operationId"
        ]
        for status, response in operation["responses"].items():
            contents = response.get("content", {})
            assert bool(contents) == (status != "204")
            assert all(content["schema"] for content in contents.values())
            assert (list(contents) == ["application/problem+json"]) == (status >= "400")


@pytest.mark.usefixtures("embedded_only")
def test_schemathesis_finds_no_server_error_and_no_violation(new_service, tmp_path):
    """`make fuzz` runs this for longer."""
    examples = os.environ.get("FUZZ_EXAMPLES")
    effort = ["--max-examples", examples] if examples else ["--max-examples=5", "--phases=examples,fuzzing", "--seed=1"]
    service = new_service(api_keys=ALICE, max_run_seconds=0.5, max_output_mb=1).start()
    options = ["--checks", CHECKS, "--header", f"Authorization: Bearer {ALICE}", "--suppress-health-check=all"]
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json", *options, *effort]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    print(run.stdout, run.stderr)
    assert run.returncode == 0
    assert service.records("Request", status=500) == service.records("Attempt ended", code="internal_error") == []
