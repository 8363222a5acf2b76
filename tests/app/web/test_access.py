"""Every view, checked by axe on a desktop in light colours and on a phone in dark ones."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.app.web.pages import PHONE, RENTS, button, regression

pytestmark = pytest.mark.needs("chromium")


@pytest.fixture(scope="module")
def views(service):
    """Each address, with what shows that it has loaded."""
    job = regression("rent ~ `floor area` + district", None) | {"loo": True}
    job["target"]["table"] = service.store(RENTS)
    fit = service.run(job | {"label": "W" * 1000})["id"]
    job["target"]["params"]["formula"] = "rent ~ `floor area`"
    other, batch = service.run(job)["id"], service.run(job | {"by": "district", "loo": False})["id"]
    prediction = service.predict(fit, {"data": {"floor area": 50, "district": "north"}}, wait=30).json()["id"]
    return {
        "json": ".findings .facts",
        "jobs?search=rent": ".badge",
        f"jobs/{fit}?plot=sigma": "main:has(.fit):has(.scatter):has(.meaning)",
        f"jobs/{fit}/predict": ".inputs",
        f"jobs/{prediction}": ".predicted",
        f"jobs/{batch}": ".groups",
        f"compare?jobs={fit},{other}": ".ranking",
    }


@pytest.mark.parametrize("device", [{"color_scheme": "light"}, PHONE | {"color_scheme": "dark"}], ids=["desk", "phone"])
def test_no_view_breaks_a_rule_of_accessibility_or_is_wider_than_the_screen(service, visit, views, device):
    def inspect():
        found = Axe().run(page)
        assert not found.violations_count, found.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]

    page = visit(service, **device)
    button(page, "Try an example").click()
    page.get_by_text("Ready to run").wait_for()
    page.get_by_text("More options").click()
    inspect()
    for address, loaded in views.items():
        page.goto(f"{service.url}/#/{address}")
        page.locator(loaded).first.wait_for()
        inspect()
    red = page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")
    assert (red < 128) == (device["color_scheme"] == "dark")
