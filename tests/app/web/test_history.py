"""The list of jobs, and how the page follows a server that changes or goes away."""

import re

import pytest
from playwright.sync_api import expect

from tests.app.harness import ENDLESS, SMALL
from tests.app.web.pages import button, link, plot, region

pytestmark = pytest.mark.needs("chromium")


def test_past_jobs_are_searched_paged_and_returned_to(service, visit):
    for number in range(26):
        service.run(SMALL | {"label": f"Done {number}"})
    service.cancel(service.submit(ENDLESS | {"label": "Done for"}))
    page = visit(service, "jobs")
    page.get_by_role("searchbox").fill("done BETA")
    page.wait_for_url("**search=*")
    link(page, "succeeded").click()
    names = page.get_by_role("rowheader").get_by_role("link")
    expect(names).to_have_text([f"Done {number}" for number in range(25, 0, -1)])
    expect(page.get_by_role("rowheader").first).to_contain_text("beta · x ~ beta(")
    button(page, "Older").click()
    link(page, "Done 0").click()
    expect(region(page, "Verdict")).to_be_visible()
    page.go_back()
    expect(names).to_have_text(["Done 0"])
    button(page, "Newer").click()
    expect(names.first).to_have_text("Done 25")


def test_the_list_follows_new_jobs_and_claims_nothing_while_the_server_is_away(service, visit):
    page = visit(service, "jobs?search=still-going")
    expect(page.get_by_text("No job matches")).to_be_visible()
    running, row = service.submit(ENDLESS | {"label": "still-going"}), page.get_by_role("row").last
    try:
        expect(row).to_contain_text(re.compile("Running|Queued"))
        page.context.set_offline(True)
        expect(row).to_contain_text("Unknown")
        expect(page.get_by_text("out of reach")).to_be_visible()
    finally:
        service.cancel(running)
    page.context.set_offline(False)
    expect(row).to_contain_text("Cancelled")
    expect(page.get_by_text("out of reach")).to_be_hidden()


def test_progress_outlasts_a_lost_connection_and_old_errors_go(service, visit):
    job_id = service.submit(ENDLESS)
    try:
        page = visit(service, f"jobs/{job_id}")
        expect(page.get_by_role("progressbar")).to_have_attribute("value", re.compile(r"\d"))
        page.context.set_offline(True)
        expect(region(page, "Progress")).to_contain_text("Progress unknown")
        button(page, "Cancel job").click()
        expect(region(page, "Progress").get_by_text("out of reach")).to_have_count(2)
        page.context.set_offline(False)
        expect(region(page, "Progress")).not_to_contain_text("out of reach")
        button(page, "Cancel job").click()
        expect(region(page, "Verdict")).to_contain_text("Cancelled")
        assert service.get(job_id)["status"] == "cancelled"
    finally:
        service.cancel(job_id)


def test_deleting_a_fit_tells_of_its_predictions_and_other_tabs_follow(service, visit):
    fit = service.run(SMALL)["id"]
    prediction = service.predict(fit, wait=30).json()["id"]
    watching, predicted, page = (visit(service, f"jobs/{each}") for each in (fit, prediction, fit))
    expect(plot(watching, "Trace of x")).to_be_visible()
    button(page, "Delete").click()
    expect(page.get_by_role("dialog")).to_contain_text("1 prediction came from it")
    button(page.get_by_role("dialog"), "Delete").click()
    expect(region(watching, "Verdict")).to_contain_text("This job has been deleted")
    expect(region(watching, "Summary")).to_have_count(0)
    expect(predicted.get_by_text("its fit has been deleted")).to_be_visible()
    expect(region(predicted, "Summary")).to_be_visible()
