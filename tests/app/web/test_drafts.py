"""What the user wrote is not lost, does not pass to another key, and runs once."""

import json

import pytest
from playwright.sync_api import expect

from tests.app.conftest import ALICE, ALICE_AGAIN, BOB
from tests.app.harness import SMALL
from tests.app.web.pages import button, field, link, region, shown_id

pytestmark = pytest.mark.needs("chromium")

SET_TEXT = "(area, text) => { area.value = text; area.dispatchEvent(new Event('input')) }"


def enter_key(page, key, remember=False):
    page.get_by_label("API key", exact=True).fill(key)
    page.get_by_label("Remember it").set_checked(remember)
    button(page, "Continue").click()


def test_each_replaced_text_can_be_brought_back_after_a_reload_a_run_and_a_copy(service, visit):
    page = visit(service, "json")
    for text, example in (('{"label": "first', "gamma"), ('{"label": "second', "beta")):
        field(page).fill(text)
        page.reload()
        expect(field(page)).to_have_value(text)
        page.get_by_label("Example").select_option(example)
    button(page, "Run").click()
    link(page, "Edit a copy").click()
    expect(field(page)).to_be_visible()
    page.reload()
    for word in ("first", "second"):
        button(page, "Bring back my text").click()
        page.get_by_role("radio", name=word).check()
        button(page, "Bring it back").click()
        expect(field(page)).to_have_value(f'{{"label": "{word}')


def test_a_large_paste_outlives_a_reload_and_one_that_cannot_is_guarded(service, visit):
    page = visit(service, "json")
    field(page).evaluate(SET_TEXT, text := "[" + "1" * 1_100_000)
    page.reload()
    assert field(page).input_value() == text
    page.evaluate("sessionStorage.filler = 'x'.repeat(4.1e6)")
    field(page).evaluate(SET_TEXT, text + "1" * 100_000)
    expect(page.get_by_role("alert")).to_contain_text("no room")
    assert page.evaluate("!dispatchEvent(new Event('beforeunload', { cancelable: true }))")


def test_a_forgotten_key_leaves_nothing_in_any_tab(strict, visit):
    job = strict.run(SMALL | {"label": "Alice's result"})
    first = visit(strict, "json")
    enter_key(first, ALICE, remember=True)
    expect(field(first)).to_be_visible()
    writing, away, reading = (visit(strict, address) for address in ("json", "json", f"jobs/{job['id']}"))
    for page in (writing, away):
        field(page).fill("Alice's secret")
    away.goto(f"{strict.url}/healthz")
    expect(region(reading, "Verdict")).to_be_visible()
    button(first, "Forget key").click()
    first.keyboard.press("Escape")
    expect(field(writing)).to_have_value("Alice's secret")

    button(first, "Forget key").click()
    button(first, "Forget").click()
    expect(reading.get_by_label("API key", exact=True)).to_be_visible()
    assert "Alice" not in reading.content()
    enter_key(first, BOB, remember=True)
    expect(field(first)).to_be_visible()
    writing.reload()
    away.go_back()
    for page in (writing, away):
        expect(region(page, "Check")).to_contain_text("Ready to run")
        assert "lice" not in page.evaluate("JSON.stringify([sessionStorage, localStorage])") + field(page).input_value()
    first.evaluate("localStorage.removeItem('drawbridge.key')")  # Later tests share the window.


@pytest.mark.parametrize(("key", "choice", "is_kept"), [(ALICE_AGAIN, "They are mine", True), (BOB, "Discard", False)])
def test_drafts_pass_to_a_new_key_only_if_the_user_says_so(strict, visit, key, choice, is_kept):
    page = visit(strict, "json")
    enter_key(page, ALICE)
    field(page).fill("a secret")
    page.evaluate("sessionStorage['drawbridge.key'] = 'revoked'")
    page.reload()
    page.get_by_label(choice).check()
    enter_key(page, key)
    assert (field(page).input_value() == "a secret") == is_kept


def test_a_double_click_or_a_retry_after_a_lost_reply_makes_one_job(service, visit):
    def count():
        return len(service.client.get("/v1/jobs", params={"search": "only-once"}).json()["jobs"])

    def lose_reply(route):
        route.fetch()
        route.abort()

    page = visit(service, "json")
    field(page).fill(json.dumps(SMALL | {"label": "only-once"}))
    page.route("**/v1/jobs", lose_reply, times=1)
    button(page, "Run").click()
    expect(page.get_by_role("alert")).to_have_text("The server is out of reach.")
    page.reload()
    held = []
    page.route("**/v1/jobs/*", lambda route: held.append(route), times=1)  # The editor stays while the job loads.
    with page.expect_request("**/v1/jobs/*"):
        button(page, "Run").dblclick()
    button(page, "Run").click()
    held[0].continue_()
    expect(region(page, "Verdict")).to_be_visible()
    assert count() == 1
    page.go_back()
    button(page, "Run").click()
    shown_id(page)
    assert count() == 2
