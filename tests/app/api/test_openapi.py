import os
import subprocess
import sys

import jsonschema
import pytest

from samplers.registry.families import FAMILIES
from tests.app.conftest import ALICE
from tests.app.harness import SMALL

# Left out: the checks that every job in the schema is accepted, and that every other spelling is refused.
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance,"
CHECKS += "response_schema_conformance"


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


def test_every_operation_has_an_id_a_description_and_typed_responses(document):
    operations = [operation for path in document["paths"].values() for operation in path.values()]
    assert len({operation["operationId"] for operation in operations}) == len(operations)
    for operation in operations:
        assert operation["description"]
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
