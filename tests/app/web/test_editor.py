import json

import pytest
from playwright.sync_api import expect

from tests.app.harness import SMALL
from tests.app.web.pages import button, field, plot, region, shown_id

pytestmark = pytest.mark.needs("chromium")


def custom(model, **data):
    return json.dumps({"target": {"family": "custom", "model": model, "data": data}}, indent=1)


FAULTS = [
    # The text, what is marked, and on which line.
    ('{"target": {"family": "normal"},\n "sampler": {"chians": 2}}', '"chians": 2', 2),
    ('{"target": {"family": "normal",\n "params": {"mean": 0}}}', '"params"', 2),
    ('{\n"label": "é€😀", "seed": oops}', "oops", 2),
    (custom(["mu ~ normal(0, 1)", "y ~ normal(nu, 1)"], y=[1, 2]), "nu", 6),
    (custom("σ ~ half_normal(1) # scale\n  y ~ normal(σ, tau)", y=[1, 2]), "tau", 4),
    (custom("a ~ normal(0, 1); y ~ poisson(exp(a))", y=[1, 2.5, 3]), "2.5", 8),
    ('{"target": {"family": "regression", "data": {"y": [1, 2]},\n "params": {"formula": "y ~ 1 + age"}}}', "age", 2),
]


def test_each_fault_is_marked_at_its_place_while_typing(service, visit):
    page = visit(service)
    for text, marked, line in FAULTS:
        field(page).fill(text)
        expect(page.locator("mark")).to_have_text(marked)
        (error,) = service.client.post(
            "/v1/validate", content=text, headers={"Content-Type": "application/json"}
        ).json()["errors"]
        expect(region(page, "Check")).to_contain_text(error["detail"])
        assert page.locator(".copy > div").all_text_contents() == text.split("\n")
        button(page, f"Line {line}").click()
        assert field(page).evaluate("area => area.value.slice(area.selectionStart, area.selectionEnd)") == marked
    field(page).fill(custom("a[2] ~ normal(0, 1); y ~ normal(a, 1)", y=[1, 2]))
    expect(region(page, "Check")).to_contain_text("Ready to run")
    expect(region(page, "Check").locator("code")).to_have_text(["a[2]", "y[2]"])
    expect(page.locator("mark")).to_have_count(0)


def test_the_keyboard_alone_picks_an_example_runs_it_and_plots_an_element(service, visit):
    page = visit(service)
    expect(region(page, "Check")).to_contain_text("Ready to run")

    def tab_to(control):
        control.wait_for()
        for _ in range(30):
            page.keyboard.press("Tab")
            if control.evaluate("control => control === document.activeElement"):
                return
        pytest.fail(f"Tab never reached {control}")

    tab_to(page.get_by_label("Example"))
    page.keyboard.type("dirichlet")
    expect(region(page, "Family")).to_contain_text("dirichlet")
    tab_to(button(page, "Run"))
    page.keyboard.press("Enter")
    expect(region(page, "Verdict")).to_contain_text("Converged")
    expect(page.get_by_role("heading", level=1)).to_be_focused()
    tab_to(button(page, "x[1]"))
    page.keyboard.press("Enter")
    expect(plot(page, "Trace of x[1]")).to_be_in_viewport()


def test_every_familys_example_is_offered_as_it_is(service, visit):
    page = visit(service)
    texts = page.get_by_label("Example").evaluate(
        """menu => [...menu.options].filter(option => option.value).map(option => {
            menu.value = option.value;
            menu.dispatchEvent(new Event("change"));
            return [option.value, JSON.parse(document.querySelector("textarea").value)];
        })"""
    )
    families = service.client.get("/v1/families").json()["families"]
    assert dict(texts) == {each["name"]: {"label": f"{each['name']} example"} | each["example"] for each in families}


def test_the_users_text_outlives_a_reload_and_an_example(service, visit):
    page = visit(service)
    field(page).fill('{"label": "half written')
    page.reload()
    expect(field(page)).to_have_value('{"label": "half written')
    page.get_by_label("Example").select_option("beta")
    page.get_by_label("Example").select_option("gamma")
    button(page, "Bring back my text").click()
    expect(field(page)).to_have_value('{"label": "half written')


def test_a_file_is_opened_and_a_fault_deep_in_it_is_selected_on_running(service, visit, tmp_path):
    path = tmp_path / "job.json"
    path.write_text(custom("a ~ normal(0, 1); y ~ poisson(exp(a))", y=[1] * 8000 + [2.5]), "utf-8-sig", newline="\r\n")
    page = visit(service)
    with page.expect_file_chooser() as chooser:
        button(page, "Open a file").click()
    chooser.value.set_files(path)
    expect(field(page)).to_have_value(path.read_text("utf-8-sig"))
    field(page).press("Control+Enter")
    page.locator("textarea[aria-invalid=true]").wait_for()
    button(page, "Line 8,007").click()
    assert field(page).evaluate("area => area.value.slice(area.selectionStart, area.selectionEnd)") == "2.5"
    assert field(page).evaluate("area => area.scrollTop / area.scrollHeight") > 0.99


def test_a_copy_keeps_values_that_javascript_would_round(service, visit):
    job = SMALL | {"target": {"family": "custom", "model": "a[id] ~ normal(0, 1)", "data": {"id": [2**53 + 1, 1]}}}
    page = visit(service, f"jobs/{service.run(job)['id']}")
    page.get_by_role("link", name="Edit a copy").click()
    assert json.loads(field(page).input_value()) == job


def test_a_fit_leads_to_a_prediction_which_leads_back(service, visit):
    fit = service.run(json.loads(custom("mu ~ normal(0, 5); y ~ normal(mu, 1)", y=[1, 2])) | {"seed": 1})
    page = visit(service, f"jobs/{fit['id']}")
    page.get_by_role("link", name="Predict").click()
    field(page).fill('{"derive": "high = y[0] > nothing"}')
    button(page, "Run").click()
    expect(page.locator("mark")).to_have_text("nothing")
    field(page).fill('{"derive": "high = y[0] > 1"}')
    button(page, "Run").click()
    expect(region(page, "Verdict")).to_contain_text("Predicted: you can use these results")
    assert service.get(shown_id(page))["fit_id"] == fit["id"]
    button(page, "high").click()
    expect(plot(page, "Density of high")).to_be_visible()
    expect(region(page, "Repeat it with curl")).to_contain_text(f"/v1/jobs/{fit['id']}/predict")
    page.get_by_role("link", name="this fit").click()
    expect(region(page, "Verdict")).to_contain_text("Converged")
