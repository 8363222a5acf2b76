"""From a table to an answer, a prediction and a comparison."""

import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect

from drawbridge.samplers.families.registry import MODEL_FAMILIES
from tests.app.web.pages import MARKUP, RENTS, button, field, link, plot, region, regression, shown_id, tab_to

pytestmark = pytest.mark.needs("chromium")

DROP = """text => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "dropped.csv"));
    document.querySelector("h1").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def open_file(page, name, content):
    with page.expect_file_chooser() as chooser:
        button(page, "Open a file").click()
    chooser.value.set_files({"name": name, "mimeType": "", "buffer": content})


def check(page):
    return page.get_by_role("status", name="Check")


def submitted(service, page):
    return service.client.get(f"/v1/jobs/{shown_id(page)}/request").json()


def test_the_keyboard_alone_goes_from_pasted_cells_to_an_answer_and_a_prediction(service, visit):
    page = visit(service)
    page.evaluate("text => navigator.clipboard.writeText(text)", RENTS.replace(",", "\t"))
    tab_to(page.get_by_label("Or paste cells"), "Control+V")
    expect(page.get_by_role("columnheader")).to_have_text(
        ["rentwhole numbers", "floor areawhole numbers", "districttext"]
    )
    tab_to(page.get_by_role("radio", name="regression"), "Space")
    tab_to(page.get_by_label("The outcome", exact=True), "r")
    for name in ("floor area", "district"):
        tab_to(page.get_by_role("checkbox", name=name).first, "Space")
    expect(page.get_by_label("Formula", exact=True)).to_have_value("rent ~ `floor area` + district")
    expect(check(page)).to_have_text("Ready to run")
    tab_to(button(page, "Run"), "Enter")

    fit = service.finish(shown_id(page))
    expect(region(page, "Verdict").locator("p").first).to_have_text(fit["result"]["answer"].replace("`", ""))
    expect(plot(page, "rent by floor area").locator("circle")).to_have_count(10)
    expect(region(page, "Summary")).to_contain_text("The difference in the mean of rent, from district being north.")
    tab_to(link(page, "Predict"), "Enter")
    tab_to(page.get_by_label("floor area, row 0"))
    page.keyboard.type("45")
    tab_to(button(page, "Add a row"), "Enter")
    page.keyboard.press("Control+A")
    page.keyboard.type("70")
    tab_to(page.get_by_label("district, row 1"), "s")
    tab_to(button(page, "Predict"), "Enter")

    table = region(page, "Row by row")
    expect(table.get_by_role("columnheader").nth(3)).to_contain_text("rent of one new case")
    area, district, case, average = table.get_by_role("row").last.get_by_role("cell").all_text_contents()
    assert (area, district) == ("70", "south")
    summary = {row["name"]: row for row in service.get(shown_id(page))["result"]["summary"]}
    for text, name in ((case, "rent[1]"), (average, "rent_mean[1]")):
        expected = [summary[name][key] for key in ("q50", "q2_5", "q97_5")]
        assert list(map(float, re.findall(r"[\d.]+", text))) == pytest.approx(expected, abs=0.51)


def test_every_familys_example_runs_from_its_form_and_gets_its_picture(service, visit):
    page = visit(service)
    for family in MODEL_FAMILIES:
        page.get_by_role("radio", name=family.name).check()
        button(page, "Try an example").click()
        expect(check(page)).to_have_text("Ready to run")
        button(page, "Run").click()
        expect(region(page, "The data and the fit").locator("svg path").first).to_be_attached()
        assert not re.search("NaN|undefined|null", page.locator("main").inner_html())
        params = submitted(service, page)["target"]["params"]
        assert family.example["target"].get("params", {}).items() <= params.items()
        link(page, "New job").click()
        button(page, "Use another").click()


def test_the_form_follows_its_choices_and_a_copy_returns_to_it(service, visit):
    rows = [f"{at % 7};9;{at + 1:02}.01.2026;00{at % 2};{at % 5}" for at in range(28)]
    page = visit(service)
    page.get_by_role("radio", name="regression").check()
    page.evaluate(DROP, "\n".join(["Sales", "won;n;day;code;shop", *rows]))
    page.get_by_label("The outcome", exact=True).select_option("won")
    page.get_by_label("What kind of outcome").select_option("bernoulli")
    expect(check(page)).to_contain_text("'won' must be 0 or 1")
    page.get_by_label("What kind of outcome").select_option("binomial")
    expect(check(page)).to_contain_text("The number of trials")
    page.get_by_label("The number of trials").select_option("n")
    for name in ("day", "code"):
        page.get_by_role("checkbox", name=name).first.check()
    page.get_by_role("checkbox", name="shop").last.check()
    page.get_by_text("More options").click()
    page.get_by_label("priors").fill("code = normal(0, 1)")
    page.reload()
    button(page, "Run").click()
    formula, job = "won | trials(n) ~ as.numeric(day) + factor(code) + (1 | shop)", submitted(service, page)
    assert job["target"]["params"] == {"formula": formula, "likelihood": "binomial", "priors": {"code": "normal(0, 1)"}}

    link(page, "Edit a copy").click()
    expect(page.get_by_role("checkbox", name="day").first).to_be_checked()
    page.get_by_label("Formula", exact=True).fill("won | trials(n) ~ code * shop")
    expect(page.get_by_text("The formula below is your own")).to_be_visible()
    button(page, "Edit as JSON").click()
    assert json.loads(field(page).input_value())["target"]["params"]["formula"] == "won | trials(n) ~ code * shop"


def test_a_file_that_cannot_be_read_says_why_and_offers_the_way(service, visit):
    page = visit(service)
    open_file(page, "book.xlsx", b"PK")
    expect(page.get_by_role("alert").first).to_contain_text("Paste its cells, or save it as CSV")
    open_file(page, "towns.csv", f"town;day\nZürich;01/02/2026\n{MARKUP[:27]};03/02/2026".encode("latin-1"))
    expect(page.get_by_role("alert").first).to_contain_text("not utf-8 text")
    page.get_by_label("Encoding").select_option("windows-1252")
    expect(page.get_by_role("alert").first).to_contain_text("no other cell settles it")
    page.get_by_label("Dates").select_option("dmy")
    expect(page.get_by_role("cell")).to_have_text(["Zürich", "2026-02-01", MARKUP[:27], "2026-02-03"])

    button(page, "Use another").click()
    pq.write_table(pa.table({"dose": [0.5, None]}), sink := pa.BufferOutputStream())
    open_file(page, "doses.parquet", sink.getvalue().to_pybytes())
    expect(page.get_by_role("columnheader")).to_have_text(["dosenumbers, 1 empty"])
    button(page, "Delete").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.get_by_label("earlier table").locator("option").nth(1)).to_contain_text("towns.csv, 2 rows")


def test_fits_are_picked_run_again_if_need_be_and_ranked_by_the_servers_verdict(service, visit):
    rng = np.random.default_rng(0)
    data = {"x": (x := rng.normal(size=60)).tolist(), "income": (x + rng.normal(size=60)).tolist()}
    line = service.run(regression("income ~ x", data) | {"loo": True})
    service.run(regression("income ~ 1", data))
    page = visit(service, "jobs?search=income")
    for name in ("income ~ x", "income ~ 1"):
        page.get_by_role("checkbox", name=f"Pick {name}").check()
    button(page, "Compare 2 fits").click()
    button(page, "Run them again and compare").click()
    expect(region(page, "Verdict")).to_contain_text("income ~ x predicts best")
    second = service.client.get("/v1/compare?" + page.url.partition("?")[2]).json()["fits"][1]
    expect(region(page, "Ranking")).to_contain_text(f"−{-second['elpd_diff']:.1f} ± {second['se_diff']:.1f}")

    robust = service.run(regression("income ~ x", data, likelihood="student_t") | {"loo": True})
    other = service.run(regression("x ~ 1", data) | {"loo": True})
    page.goto(f"{service.url}/#/compare?jobs={line['id']},{robust['id']}")
    expect(region(page, "Verdict")).to_contain_text(re.compile(r"No fit is clearly best.*“income ~ x \(student_t\)”"))
    page.goto(f"{service.url}/#/compare?jobs={line['id']},{other['id']}")
    expect(region(page, "Verdict")).to_contain_text("These fits cannot be compared“income ~ x” observes income")


def test_a_batch_lists_troubled_groups_first_finds_any_and_predicts_from_a_table(service, visit):
    labels = [f"shop {at}" for at in range(22) for _ in range(4)] + ["spoilt"]
    target = {"family": "custom", "model": "b ~ normal(0, 5); y ~ normal(b * x, 1)"}
    target["data"] = {"shop": labels, "x": [1, 2, 3, 4] * 22 + [1], "y": [1.5, 1, 4, 3.5] * 22 + ["five"]}
    batch = service.run({"target": target, "by": "shop", "seed": 1})
    page = visit(service, f"jobs/{batch['id']}")
    expect(region(page, "Verdict")).to_contain_text("22 of 23 groups converged")
    groups = region(page, "Groups").get_by_role("listitem")
    expect(groups.first).to_contain_text(re.compile("spoiltFailed.*five"))
    expect(link(region(page, "Download the summary"), "CSV")).to_have_attribute("href", re.compile("/summary"))
    button(page, "Next").click()
    expect(groups).to_have_count(3)
    page.get_by_label("Search the groups").fill("P 21")
    expect(groups).to_have_count(1)
    link(page, "shop 21").click()
    expect(plot(page, "y, row by row").locator("circle")).to_have_count(4)
    page.go_back()
    expect(page.get_by_label("Search the groups")).to_have_value("P 21")

    link(page, "Predict").click()
    open_file(page, "new.csv", b"shop,x\nshop 9,10\nspoilt,20\nshop 1,30")
    expect(page.get_by_text("has 3 rows")).to_be_visible()
    button(page, "Predict").click()
    rows = region(page, "Row by row").locator("tbody tr")
    expect(rows).to_have_text([re.compile(r"^0.*10.*\("), re.compile(r"^2.*30.*\(")])
