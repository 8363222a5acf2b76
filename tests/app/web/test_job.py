import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.app.conftest import ALICE
from tests.app.harness import ENDLESS, NORMAL
from tests.app.web.pages import (
    MARKUP,
    PHONE,
    button,
    custom,
    field,
    plot,
    region,
    regression,
    run_command,
    saved,
    shown_id,
)

pytestmark = pytest.mark.needs("chromium")

MEAN = {
    "target": {
        "family": "custom",
        "model": "mu ~ normal(0, 5); sd ~ half_normal(2); y ~ normal(mu, sd)",
        "data": {"y": [4, 5, 3, 6, 5]},
    },
    "seed": 1,
}
FUNNEL = {
    "target": {"family": "custom", "model": "v ~ normal(0, 3); x ~ flat(); target += logpdf(normal(0, exp(v)), x)"},
    "sampler": {"method": "nuts", "draws": 300},
    "seed": 1,
}


def figure(text):
    return float(text.replace("−", "-").replace(",", ""))


def test_a_fit_shows_its_verdict_then_its_figures_plots_and_draws(service, visit):
    job = service.run(MEAN)
    result = job["result"]
    page = visit(service, f"jobs/{job['id']}")
    expect(page.get_by_role("heading", level=2).first).to_have_text("You can use these results")
    expect(plot(page, "y, row by row").locator("circle")).to_have_count(5)
    page.get_by_label("Sampler's figures").check()
    for row, shown in zip(
        result["summary"], region(page, "Summary").locator("tbody tr:not(.meaning)").all(), strict=True
    ):
        name, *figures = shown.locator("th, td").all_text_contents()
        fields = ("mean", "q2_5", "q97_5", "q50", "sd", "mcse_mean", "ess_bulk", "ess_tail", "r_hat")
        assert name == row["name"]
        assert list(map(figure, figures)) == pytest.approx([row[each] for each in fields], abs=0.0051, rel=0.001)
    page.get_by_text("The sampler's plots").click()
    for name in ("Trace", "Density", "Ranks", "Autocorrelation"):
        expect(plot(page, f"{name} of mu").locator("path[class*=chain]")).to_have_count(4)
    expect(plot(page, re.compile("sd against mu|mu against sd"))).to_be_visible()
    expect(region(page, "How it ran")).to_contain_text(result["explanation"].replace("`", ""))
    download = saved(page, page.get_by_role("link", name="CSV"))
    assert download.path().read_bytes() == service.download(job["id"], format="csv").content

    intervals = plot(page, "Intervals of mu")
    ticks = intervals.locator("text[text-anchor=middle]").all()[1:-2]
    to_value = np.polyfit(
        [float(tick.get_attribute("x")) for tick in ticks], [figure(tick.text_content()) for tick in ticks], 1
    )
    for row, bar in zip(result["summary"][:1], intervals.locator(".span").all(), strict=True):
        ends = [float(bar.get_attribute(end)) for end in ("x1", "x2")]
        assert np.polyval(to_value, ends) == pytest.approx([row["q2_5"], row["q97_5"]])


def test_a_fit_that_did_not_converge_says_so_and_marks_its_divergences(service, visit):
    job = service.run(FUNNEL)
    page = visit(service, f"jobs/{job['id']}")
    expect(region(page, "Verdict")).to_contain_text("Not converged: do not use these numbers")
    for warning in job["result"]["warnings"]:
        expect(region(page, "Verdict")).to_contain_text(warning["message"].replace("`", ""))
    expect(region(page, "Pair plot")).to_contain_text(f"Red marks {job['result']['divergences']} divergence")
    expect(region(page, "Pair plot").locator(".divergent")).to_have_attribute("d", re.compile(r"^M\d"))


def test_loo_and_evidence_are_shown(service, visit):
    job = service.run(MEAN | {"sampler": {"method": "tempering", "draws": 300}, "loo": True})
    page = visit(service, f"jobs/{job['id']}?plot=mu")
    expect(region(page, "Leave-one-out")).to_contain_text(f"{job['result']['loo']['pareto_k']['good']} of 5")
    expect(region(page, "Evidence")).to_contain_text(f"−{-job['result']['log_evidence']:.2f} ±")


def test_awkward_draws_get_a_plot_or_a_reason(service, visit):
    model = """u ~ uniform(0, 1); k ~ poisson(3); one = 0 * u + 1; never = log(-u); some = log(u - 0.5)
        huge = 1e290 * u; tiny = 1e-310 * u; narrow = 1e9 + u / 1e6"""
    for sampler in ({"draws": 200}, {"draws": 1, "chains": 1}):
        job = service.run({"target": {"family": "custom", "model": model}, "sampler": sampler, "seed": 1})
        page = visit(service, f"jobs/{job['id']}")
        for name in ("k", "some", "huge", "tiny", "narrow") if sampler["draws"] > 1 else ():
            button(page, name).click()
            assert not re.search(
                "NaN|Infinity|null", plot(page, f"Trace of {name}").locator("xpath=ancestor::main").inner_html()
            )
        for name, reason in (("one", "Every draw of one is 1."), ("never", "of never cannot be plotted")):
            button(page, name).click()
            expect(region(page, "Draws")).to_contain_text(reason)


def test_a_failed_job_gives_its_reason_and_can_be_deleted(service, visit):
    job = service.finish(
        service.submit({"target": {"family": "custom", "model": "a ~ flat(); target += log(-1 - a^2)"}})
    )
    page = visit(service, f"jobs/{job['id']}")
    expect(region(page, "Verdict")).to_contain_text(job["error"]["message"].replace("`", ""))
    button(page, "Delete").click()
    page.keyboard.press("Escape")
    assert service.get(job["id"])
    button(page, "Delete").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Jobs")
    page.goto(f"{service.url}/#/jobs/{job['id']}")
    expect(page.get_by_role("main")).to_contain_text(service.client.get(f"/v1/jobs/{job['id']}").json()["detail"])


@pytest.mark.needs("curl")
def test_users_text_stays_text_in_the_page_and_in_the_command_that_repeats_the_job(service, visit, tmp_path):
    target = {"family": "custom", "model": "a[g] ~ normal(0, 1)", "data": {"g": [MARKUP, "b"]}}
    job = service.run({"target": target, "label": MARKUP, "seed": None})
    page = visit(service, "jobs")
    page.get_by_role("link", name=MARKUP).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    button(page, f"a[{MARKUP}]").click()
    expect(plot(page, f"Trace of a[{MARKUP}]")).to_be_visible()
    expect(page.locator("main img")).to_have_count(0)
    button(page, "Copy").click()
    again = run_command(page.evaluate("navigator.clipboard.readText()"), tmp_path)
    assert (again["label"], again["result"]["summary"]) == (MARKUP, job["result"]["summary"])


@pytest.mark.needs("curl")
def test_a_key_is_asked_for_and_serves_runs_plots_downloads_and_the_command(strict, visit, tmp_path):
    page = visit(strict, "json")
    for key in ("not-the-right-key", f" {ALICE} "):
        page.get_by_label("API key", exact=True).fill(key)
        page.keyboard.press("Enter")
        expect(field(page).or_(page.get_by_text("does not know that key"))).to_be_visible()
    large = {"target": MEAN["target"] | {"data": {"y": [0.123456789012, 1.123456789012] * 1000}}}
    field(page).fill(json.dumps(large))
    button(page, "Run").click()
    button(page, "mu").click()
    expect(plot(page, "Trace of mu")).to_be_visible()
    job = strict.get(shown_id(page))

    download = saved(page, button(page, "Arrow"))
    assert download.suggested_filename == f"{job['id']}.arrows"
    assert download.path().read_bytes() == strict.download(job["id"], format="arrow").content
    saved(page, button(page, "Save job.json")).save_as(tmp_path / "job.json")
    command = page.get_by_label("Command").text_content()
    assert "@job.json" in command
    assert run_command(command, tmp_path, DRAWBRIDGE_API_KEY=ALICE)["result"]["summary"] == job["result"]["summary"]
    assert ALICE not in page.content() + page.url + page.evaluate("JSON.stringify(localStorage)")


def test_ten_thousand_parameters_make_a_small_page_that_finds_any_of_them(service, visit):
    sampler = {"method": "random_walk", "step_size": 0.02, "chains": 2, "draws": 20, "warmup": 0, "init": "random"}
    job = service.run({"target": NORMAL | {"size": 10_000}, "sampler": sampler, "seed": 1})
    page = visit(service, f"jobs/{job['id']}")
    button(page, "Mean").click()
    largest = max(job["result"]["summary"], key=lambda row: row["mean"])
    expect(page.get_by_role("rowheader").first).to_have_text(largest["name"])
    page.get_by_label("Filter").fill("[999")
    expect(page.get_by_role("rowheader")).to_have_count(11)
    chooser = page.get_by_role("combobox", name="Plot")
    chooser.fill("x[9999]")
    chooser.press("Enter")
    expect(plot(page, "Trace of x[9999]")).to_be_visible()
    expect(region(page, "Intervals")).to_contain_text("9,985 to 10,000 of 10,000")
    assert page.locator("*").count() < 1500


def test_a_million_draws_are_plotted_from_a_small_answer(service, visit):
    job = service.run({"target": NORMAL, "sampler": {"method": "random_walk", "draws": 250_000}, "seed": 1})
    page = visit(service, f"jobs/{job['id']}")
    expect(plot(page, "Trace of x").locator(".band")).to_have_count(4)
    assert (
        page.evaluate("performance.getEntriesByType('resource').reduce((sum, each) => sum + each.transferSize, 0)")
        < 500_000
    )


def test_a_model_that_does_not_fit_is_never_green_nor_are_its_predictions(service, visit):
    x = list(range(-30, 31))
    job = service.run(regression("y ~ x", {"x": x, "y": [each**2 + each % 7 for each in x]}))
    page = visit(service, f"jobs/{job['id']}")
    expect(region(page, "Verdict")).to_contain_text(job["result"]["answer"].replace("`", ""))
    for job_id in (job["id"], service.predict(job["id"], wait=30).json()["id"]):
        page.goto(f"{service.url}/#/jobs/{job_id}")
        expect(page.get_by_text(job_id)).to_be_visible()
        expect(region(page, "Verdict")).to_have_attribute("data-tone", "bad")
        expect(region(page, "Verdict").get_by_role("heading")).to_contain_text("The model does not fit")


def test_a_job_that_observes_nothing_or_leaves_a_variable_out_says_so(service, visit):
    job = json.loads(custom("b ~ normal(0, 1); mu = b * x; Y ~ normal(sum(mu), 1)", x=[0.01] * 101))
    page = visit(service, f"jobs/{service.run(job)['id']}")
    expect(region(page, "Verdict")).to_contain_text("No data were observed")
    expect(region(page, "Verdict")).to_have_attribute("data-tone", "caution")
    expect(region(page, "Summary")).to_contain_text("Not in this summary: mu.")


def test_a_run_that_met_its_timeout_is_not_promised_the_same_draws(service, visit):
    page = visit(service, f"jobs/{service.run(ENDLESS | {'timeout': 0.2})['id']}")
    expect(region(page, "Repeat it with curl")).to_contain_text("Another run will give other draws")


def test_a_change_on_dates_is_told_and_drawn_in_dates_and_chances(service, visit):
    days = (np.datetime64("2026-03-01") + np.arange(14)).astype(str).tolist()
    values = [1, 2, 1, 2, 1, 2, 1, 4, 7, 6, 7, 6, 7, 6]
    target = {"family": "change_point", "params": {"noise": "independent"}, "data": {"date": days, "value": values}}
    job = service.run({"target": target, "seed": 1})
    page = visit(service, f"jobs/{job['id']}")
    expect(plot(page, "value over time")).to_contain_text("2026-03-")
    button(page, "change_point").click()
    for name in ("Trace", "Density", "Intervals"):
        expect(plot(page, f"{name} of change_point")).to_contain_text("2026-03-")
    assert not re.search(r"\de9|1,?77\d,?\d{3}", page.locator("main").inner_text().replace(job["id"], ""))
    page.get_by_role("combobox", name="Plot").select_option("changed_at[2026-03-08]")
    share = next(row["mean"] for row in job["result"]["summary"] if row["name"] == "changed_at[2026-03-08]")
    assert 0.2 < share < 0.8
    expect(plot(page, "Chances of changed_at")).to_contain_text(f"2026-03-08{share:.1%}")


def test_many_groups_can_be_read_on_a_phone_and_part_of_a_name_picks_one_for_good(service, visit):
    stores = [f"Northern district store {at}" for at in range(300)]
    job = json.loads(custom("store_Intercept[store] ~ normal(0, 1)", store=stores)) | {"sampler": {"draws": 100}}
    page = visit(service, f"jobs/{service.run(job)['id']}?plot=", **PHONE)
    chooser, name = page.get_by_role("combobox", name="Plot"), "store_Intercept[Northern district store 217]"
    for typed in ("STORE 217", "no such store"):
        chooser.fill(typed)
        chooser.press("Enter")
        expect(chooser).to_have_value(name)
    page.reload()
    expect(page.get_by_role("heading", name=f"Trace of {name}")).to_be_visible()
    labels = plot(page, "Intervals of store_Intercept").locator(".row text")
    expect(labels.filter(has_text="Northern district store 217")).to_have_count(1)
    assert (
        region(page, "Summary")
        .get_by_role("rowheader")
        .first.get_by_role("button")
        .evaluate("name => name.scrollWidth <= name.clientWidth")
    )
