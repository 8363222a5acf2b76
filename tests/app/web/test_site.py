import httpx
import pytest

from tests.app.harness import problem


@pytest.mark.parametrize("path", ["/", "/static/index.html", "/static/scripts/main.js", "/static/icon.svg"])
def test_the_page_needs_no_key_and_has_a_strict_policy(strict, path):
    response = httpx.get(strict.url + path, trust_env=False).raise_for_status()
    policy = dict(rule.split(" ", 1) for rule in response.headers["content-security-policy"].split("; "))
    assert policy["default-src"] == policy["frame-ancestors"] == policy["trusted-types"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'", "'script'"}


def test_an_unchanged_file_is_not_sent_again(service):
    first = service.client.get("/static/scripts/main.js")
    assert first.headers["cache-control"] == "no-cache"
    assert service.client.get(first.url, headers={"If-None-Match": first.headers["etag"]}).status_code == 304


def test_a_missing_file_is_a_problem_document(service):
    problem(service.client.get("/static/missing.js"), 404)
