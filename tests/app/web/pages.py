"""What the browser tests do to a page. They find things by role and name, as a screen reader does."""

import json
import subprocess


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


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
