"""The Kubernetes manifests and the compose file, against their published schemas and against our own settings."""

import subprocess
import sys
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from drawbridge.app.settings import load_settings, misspellings

ROOT = Path(__file__).parents[1]
FOLDERS = sorted((ROOT / "deploy").iterdir())
SECRETS = {
    "api-keys": "team:0123456789abcdef",
    "database-url": "postgresql://drawbridge:secret@db.invalid/drawbridge",
    "aws-access-key-id": "id",
    "aws-secret-access-key": "secret",
}


def kustomization(folder):
    return yaml.safe_load((folder / "kustomization.yaml").read_text())


def objects(folder):
    files = kustomization(folder)["resources"]
    return [each for name in files for each in yaml.safe_load_all((folder / name).read_text())]


def pods(folder):
    return [each["spec"]["template"] for each in objects(folder) if "template" in each["spec"]]


@pytest.mark.parametrize("version", ["1.32", "1.37"])
@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_every_object_meets_the_schema_of_kubernetes(folder, version):
    kinds = [kubernetes_validate.validate(each, version, strict=True) and each["kind"] for each in objects(folder)]
    assert "Service" in kinds


def test_the_schema_notices_a_misspelt_field():
    service = objects(FOLDERS[-1])[-1]
    service["spec"]["selectors"] = {}
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(service, "1.37", strict=True)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_the_service_leads_to_the_pods_that_serve(folder):
    (selector,) = (each["spec"]["selector"] for each in objects(folder) if each["kind"] == "Service")
    for pod in pods(folder):
        serves = pod["spec"]["containers"][0]["args"][0] == "serve"
        assert (selector.items() <= pod["metadata"]["labels"].items()) == serves


@pytest.mark.parametrize(("folder", "pod"), [(folder, pod) for folder in FOLDERS for pod in pods(folder)])
def test_a_pods_environment_is_valid_settings(folder, pod, tmp_path, monkeypatch):
    (container,) = pod["spec"]["containers"]
    (mount,) = (each["mountPath"] for each in container["volumeMounts"] if each["name"] == "secrets")
    for name, secret in SECRETS.items():
        (tmp_path / name).write_text(secret)
    shared = [literal.split("=") for literal in kustomization(folder)["configMapGenerator"][0]["literals"]]
    for name, value in [*shared, *((each["name"], each["value"]) for each in container.get("env", []))]:
        monkeypatch.setenv(name, value.replace(mount, str(tmp_path)))
    settings = load_settings()
    assert not list(misspellings(settings))
    serves = container["args"][0] == "serve"
    assert container["ports"][0]["containerPort"] == (settings.port if serves else settings.metrics_port)
    assert bool(settings.api_keys) == serves
    assert bool(settings.database_url) == (folder.name == "cluster")


def test_the_compose_file_meets_its_schema_limits_memory_and_has_no_default_password():
    path = ROOT / "docker-compose.yml"
    subprocess.run([sys.executable, "-m", "check_jsonschema", "--builtin-schema", "compose-spec", path], check=True)
    for service in yaml.safe_load(path.read_text())["services"].values():
        assert service["mem_limit"]
        for name, value in service["environment"].items():
            assert "PASSWORD" not in name or value == "${POSTGRES_PASSWORD:-}"
