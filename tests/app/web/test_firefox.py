"""The main path in Firefox, by keyboard and at a phone's width.

Playwright drives only its own build of Firefox, so the one that users have is driven through Mozilla's Marionette.
"""

import json
import shutil

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.app.conftest import ALICE
from tests.app.web.pages import RENTS, custom

pytestmark = pytest.mark.needs("firefox-esr")

PREFERENCES = {
    "network.dns.disabled": True,  # The server has an address, and Firefox's own services must not be called.
    "network.proxy.type": 0,
    "focusmanager.testmode": True,
}
PHONE_WIDTH = 390


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def find(self, path):
        return self.driver.find_element(By.XPATH, path)

    def script(self, body, *arguments):
        return self.driver.execute_script(body, arguments)

    def until(self, condition):
        Wait(self.driver, timeout=30).until(lambda _: self.script(f"return {condition}"), message=condition)

    def shows(self, text):
        self.until(f"document.body.innerText.includes({json.dumps(text)})")
        assert self.script("return document.documentElement.scrollWidth <= innerWidth")

    def press(self, keys):
        self.driver.actions.sequence("key", "keyboard").send_keys(keys).perform()

    def tab_to(self, path, then=""):
        control = self.find(path)
        for _ in range(40):
            if self.script("return document.activeElement === arguments[0]", control):
                return self.press(then)
            self.press(Keys.TAB)
        pytest.fail(f"Tab never reached {path}")


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    folder = tmp_path_factory.mktemp("firefox")
    options = {"headless": True, "port": 0, "prefs": PREFERENCES, "workspace": str(folder)}
    driver = Marionette(bin=shutil.which("firefox-esr"), gecko_log=str(folder / "log"), **options)
    try:
        driver.start_session({"timeouts": {"implicit": 30_000}})
        with driver.using_context("chrome"):  # A window is otherwise at least 450 pixels wide.
            driver.execute_script("document.documentElement.style.minWidth = '0'")
        driver.set_window_rect(width=PHONE_WIDTH, height=800)
        yield Firefox(driver)
    finally:
        driver.cleanup()


def test_a_file_leads_to_an_answer_a_picture_and_a_prediction(strict, firefox, tmp_path):
    (path := tmp_path / "rents.csv").write_text(RENTS)
    firefox.driver.navigate(strict.url)
    assert firefox.script("return innerWidth") == PHONE_WIDTH
    firefox.tab_to("//input[@type='password']", ALICE + Keys.ENTER)
    firefox.find("//input[@type='file']").send_keys(str(path))
    firefox.shows("rents.csv has 10 rows")
    firefox.tab_to("//input[@value='regression']", " ")
    firefox.tab_to("//label[.='The outcome']/../select", "rent")
    firefox.tab_to("//label[.='floor area']/input", " ")
    firefox.shows("Ready to run")
    firefox.tab_to("//button[.='Run']", Keys.ENTER)
    firefox.until("document.querySelector('.picture .fit')?.getBBox().width > 200")
    firefox.shows("goes with a change in the mean")
    firefox.tab_to("//a[.='Predict']", Keys.ENTER)
    firefox.tab_to("//input[@aria-label='floor area, row 0']", "70")
    firefox.tab_to("//button[.='Predict']", Keys.ENTER)
    firefox.until("document.querySelector('.predicted tbody td')?.textContent === '70'")
    firefox.shows("Row by row")
    firefox.tab_to("//summary", Keys.ENTER)
    firefox.until("document.querySelectorAll('.sampler svg:has(path)').length === 6")


def test_a_long_draft_outlives_a_reload_and_its_fault_is_brought_into_view(service, firefox):
    text = custom("a ~ normal(0, 1); y ~ poisson(exp(a))", y=[1] * 8000 + [2.5] + [1] * 8000)
    firefox.driver.navigate(f"{service.url}/#/json")
    typing = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))"
    firefox.script(typing, firefox.find("//textarea"), text)
    firefox.driver.refresh()
    firefox.find("//button[.='Line 8,007']").click()
    area = firefox.find("//textarea")
    assert area.get_property("value") == text
    assert area.get_property("scrollTop") / area.get_property("scrollHeight") == pytest.approx(0.5, abs=0.002)
