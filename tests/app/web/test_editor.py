import json
import re

import pytest
from playwright.sync_api import expect

from tests.app.harness import SMALL
from tests.app.web.pages import button, custom, field, plot, region, shown_id, tab_to

pytestmark = pytest.mark.needs("chromium")


FAULTS = [
    # The text, what is marked, and on which line.
    ('{"target": {"family": "normal"},\n "sampler": {"chians": 2}}', '"chians": 2', 2),
    ('{"target": {"family": "normal",\n "params": {"mean": 0}}}', '"params"', 2),
    (custom(["mu ~ normal(0, 1)", "y ~ normal(nu, 1)"], y=[1, 2]), "nu", 6),
    (custom("σ ~ half_normal(1) # scale\n  y ~ normal(σ, tau)", y=[1, 2]), "tau", 4),
    (custom("a ~ normal(0, 1); y ~ poisson(exp(a))", y=[1, 2.5, 3]), "2.5", 8),
    ('{"target": {"family": "regression", "data": {"y": [1, 2]},\n "params": {"formula": "y ~ 1 + age"}}}', "age", 2),
]


def test_each_fault_is_marked_at_its_place_while_typing(service, visit):
    page = visit(service, "json")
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


SLIPS = [
    # The text, what is marked, on which line, and some of the words.
    ('{"label": "é€😀"\n\n "seed": 1}', '"é€😀"', 1, "A comma is missing after this."),
    ('{"y": [1, 2\n 3]}', "2", 1, "A comma is missing"),
    ('{"label": "one,\n "seed": 1}', '"one,', 1, "A closing quote is missing"),
    ('{"label": "one, "seed": 1}', '"one, "', 1, "A closing quote is missing"),
    ('{"seed": 1,\n label": "one"}', "label", 2, "An opening quote is missing"),
    ('{"seed": 1,\n}', ",", 1, "Nothing follows this comma"),
    ('{"seed" 1}', '"seed"', 1, "A colon is missing"),
    ('{"seed": }', ":", 1, "A value is missing"),
    ('{"y": [1, 2,\n "seed": 1}', "[", 1, "never closed"),
    ('{"target": {\n"family": "normal"}', "{", 1, "never closed"),
    ('{"seed": 1}\n}', "}", 1, "more text follows"),
    ("{'seed': 1}", "'seed'", 1, "straight double quotes"),
    ('{"y": [1, NaN]}', "NaN", 1, "Write null"),
    ('{"y": [.5]}', ".5", 1, "as in 0.5"),
    ('{"seed": 1 // fixed\n}', "//", 1, "comment"),
    ('{"seed": 1,\n "seed": 2}', '"seed"', 2, "given twice"),
]
AGAINST_THE_PARSER = """async text => {
    const { syntaxFault } = await import("./static/scripts/json/syntax.js");
    const parses = text => { try { return JSON.parse(text), true } catch { return false } };
    const edits = [...text].flatMap((_, at) =>
        ["", ...',:"{}[]x0 '].map(put => text.slice(0, at) + put + text.slice(at + 1)));
    return edits.filter(edit => parses(edit) === Boolean(syntaxFault(edit)));
}"""


def test_a_slip_in_the_json_is_told_in_plain_words_where_it_was_made(service, visit):
    page = visit(service, "json")
    for text, marked, line, words in SLIPS:
        field(page).fill(text)
        expect(page.locator("mark")).to_have_text(marked)
        expect(region(page, "Check")).to_contain_text(re.compile(f"Line {line}.*{words}"))
    assert page.evaluate(AGAINST_THE_PARSER, '{"ab": [1.5, -2e3, [], {}],\n "c": {"d": "e\\"f, ", "g": null}}') == []


def test_a_file_in_another_encoding_is_refused(service, visit):
    page = visit(service, "json")
    latin = {"name": "job.json", "mimeType": "", "buffer": '{"label": "Zürich"}'.encode("latin-1")}
    page.locator("input[type=file]").set_input_files(latin)
    expect(page.get_by_role("alert")).to_contain_text("not in UTF-8")
    assert "rich" not in field(page).input_value()


def test_the_keyboard_alone_picks_an_example_runs_it_and_plots_an_element(service, visit):
    page = visit(service, "json")
    expect(region(page, "Check")).to_contain_text("Ready to run")

    tab_to(page.get_by_label("Example"))
    page.keyboard.type("dirichlet")
    expect(region(page, "Family")).to_contain_text("dirichlet")
    tab_to(button(page, "Run"))
    page.keyboard.press("Enter")
    expect(region(page, "Verdict")).to_contain_text("The run converged")
    expect(page.get_by_role("heading", level=1)).to_be_focused()
    tab_to(button(page, "x[1]"))
    page.keyboard.press("Enter")
    expect(plot(page, "Trace of x[1]")).to_be_in_viewport()


def test_every_familys_example_is_offered_as_it_is(service, visit):
    page = visit(service, "json")
    texts = page.get_by_label("Example").evaluate(
        """menu => [...menu.options].filter(option => option.value).map(option => {
            menu.value = option.value;
            menu.dispatchEvent(new Event("change"));
            return [option.value, JSON.parse(document.querySelector("textarea").value)];
        })"""
    )
    families = service.client.get("/v1/families").json()["families"]
    assert dict(texts) == {each["name"]: each["example"] for each in families}


def test_a_file_is_opened_and_a_fault_deep_in_it_is_selected_on_running(service, visit, tmp_path):
    path = tmp_path / "job.json"
    path.write_text(custom("a ~ normal(0, 1); y ~ poisson(exp(a))", y=[1] * 8000 + [2.5]), "utf-8-sig", newline="\r\n")
    page = visit(service, "json")
    with page.expect_file_chooser() as chooser:
        button(page, "Open a file").click()
    chooser.value.set_files(path)
    expect(field(page)).to_have_value(path.read_text("utf-8-sig"))
    field(page).press("Control+Enter")
    page.locator("textarea[aria-invalid=true]").wait_for()
    field(page).evaluate("area => area.scrollTo(0, 0)")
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
    button(page, "Edit as JSON").click()
    field(page).fill('{"derive": "high = y[0] > nothing"}')
    button(page, "Run").click()
    expect(page.locator("mark")).to_have_text("nothing")
    field(page).fill('{"derive": "high = y[0] > 1"}')
    button(page, "Run").click()
    expect(region(page, "Verdict")).to_contain_text("Predicted")
    assert service.get(shown_id(page))["fit_id"] == fit["id"]
    button(page, "high").click()
    expect(plot(page, "Density of high")).to_be_visible()
    expect(region(page, "Repeat it with curl")).to_contain_text(f"/v1/jobs/{fit['id']}/predict")
    page.get_by_role("link", name="this fit").click()
    expect(region(page, "Verdict")).to_contain_text("The run converged")
