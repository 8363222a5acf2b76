"""What the browser tests do to a page. They find things by role and name, as a screen reader does."""

import json
import subprocess

import pytest

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
MARKUP = '<img src=x onerror=alert(1)> it\'s $(echo) `echo` \\ & "so"'
RENTS = """rent,floor area,district
820,38,north
1010,52,north
1340,74,north
1180,63,north
1490,80,north
760,41,south
900,49,south
690,33,south
1100,66,south
1260,79,south
"""


def custom(model, **data):
    return json.dumps({"target": {"family": "custom", "model": model, "data": data}}, indent=1)


def regression(formula, data, **params):
    return {"target": {"family": "regression", "params": {"formula": formula} | params, "data": data}, "seed": 1}


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def tab_to(control, then=None):
    control.wait_for()
    for _ in range(40):
        if control.evaluate("control => control === document.activeElement"):
            return then and control.page.keyboard.press(then)
        control.page.keyboard.press("Tab")
    pytest.fail(f"Tab never reached {control}")


def field(page):
    return page.get_by_role("textbox", name="Job as JSON")


def plot(page, name):
    """A plot, once it has been drawn."""
    return page.get_by_role("img", name=name, exact=True).filter(has=page.locator("path"))


def shown_id(page):
    page.wait_for_url("**/#/jobs/*")
    return page.url.rpartition("/")[2]


def saved(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value


def run_command(command, folder, **variables):
    """The job that the page's curl command gives."""
    environment = {"PATH": "/usr/local/bin:/usr/bin:/bin"} | variables
    ran = subprocess.run(["sh", "-c", command], cwd=folder, env=environment, capture_output=True, check=True)
    return json.loads(ran.stdout)
