import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.app.conftest import ALICE
from tests.app.harness import ENDLESS, NORMAL, SMALL
from tests.app.web.pages import button, field, plot, region, run_command, saved, shown_id

pytestmark = pytest.mark.needs("chromium")

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
MARKUP = '<img src=x onerror=alert(1)> it\'s $(echo) `echo` \\ & "so"'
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
    expect(page.get_by_role("heading", level=2).first).to_have_text("Converged: you can use these results")
    for row, shown in zip(result["summary"], region(page, "Summary").locator("tbody tr").all(), strict=True):
        name, *figures = shown.locator("th, td").all_text_contents()
        assert name == row.pop("name")
        assert row.pop("dates") is None
        assert list(map(figure, figures)) == pytest.approx(list(row.values()), abs=0.0051, rel=0.001)
    for name in ("Trace", "Density", "Ranks", "Autocorrelation"):
        expect(plot(page, f"{name} of mu").locator("path[class*=chain]")).to_have_count(4)
    expect(plot(page, re.compile("sd against mu|mu against sd"))).to_be_visible()
    expect(region(page, "How it ran")).to_contain_text(result["explanation"].replace("`", ""))
    download = saved(page, page.get_by_role("link", name="CSV"))
    assert download.path().read_bytes() == service.download(job["id"], format="csv").content

    intervals = plot(page, "Medians and 95% intervals")
    ticks = intervals.locator("text[text-anchor=middle]").all()[1:-1]
    to_value = np.polyfit(
        [float(tick.get_attribute("x")) for tick in ticks], [figure(tick.text_content()) for tick in ticks], 1
    )
    for row, bar in zip(result["summary"], intervals.locator(".span").all(), strict=True):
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
    page = visit(service, f"jobs/{job['id']}")
    expect(region(page, "Leave-one-out")).to_contain_text(f"−{-job['result']['loo']['elpd']:.1f} ±")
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


def test_progress_outlasts_a_lost_connection_and_the_job_is_cancelled(service, visit):
    job_id = service.submit(ENDLESS)
    try:
        page = visit(service, f"jobs/{job_id}")
        expect(page.get_by_role("progressbar")).to_have_attribute("value", re.compile(r"\d"))
        page.context.set_offline(True)
        expect(region(page, "Progress")).to_contain_text("The server is out of reach. Trying again.")
        page.context.set_offline(False)
        button(page, "Cancel job").click()
        expect(region(page, "Verdict")).to_contain_text("Cancelled")
        assert service.get(job_id)["status"] == "cancelled"
    finally:
        service.cancel(job_id)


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
    page = visit(strict)
    for key in ("not-the-right-key", f" {ALICE} "):
        page.get_by_label("API key", exact=True).fill(key)
        page.keyboard.press("Enter")
        expect(field(page).or_(page.get_by_text("does not know that key"))).to_be_visible()
    large = {"target": MEAN["target"] | {"data": {"y": [0.123456789012, 1.123456789012] * 1000}}}
    field(page).fill(json.dumps(large))
    button(page, "Run").click()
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

    button(page, "Forget key").click()
    expect(page.get_by_label("API key", exact=True)).to_be_visible()
    expect(region(page, "Summary")).to_have_count(0)


def test_past_jobs_are_paged_filtered_and_kept_fresh(service, visit):
    running = service.submit(ENDLESS | {"label": "Still going"})
    try:
        page = visit(service, "jobs")
        row = page.get_by_role("row").filter(has_text="Still going")
        expect(row).to_contain_text(re.compile("Running|Queued"))
    finally:
        service.cancel(running)
    expect(row).to_contain_text("Cancelled")
    for number in range(26):
        service.run(SMALL | {"label": f"Done {number}"})
    service.cancel(service.submit(ENDLESS))
    page.get_by_role("link", name="succeeded").click()
    names = page.get_by_role("rowheader")
    expect(names).to_have_text([f"Done {number}" for number in range(25, 0, -1)])
    button(page, "Older").click()
    expect(names.first).to_have_text("Done 0")
    button(page, "Newer").click()
    expect(names.first).to_have_text("Done 25")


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
        < 400_000
    )


def test_on_a_phone_nothing_is_wider_than_the_screen_and_colours_follow_the_device(service, visit):
    target = {"family": "custom", "model": "a[g] ~ normal(0, 1)", "data": {"g": ["W" * 150, "b"]}}
    job = service.run({"target": target, "label": "W" * 1000})
    page = visit(service, **PHONE)
    for address, ready in (
        ("", field(page)),
        ("jobs", page.get_by_role("table")),
        (f"jobs/{job['id']}", page.locator(".scatter").last),
    ):
        page.goto(f"{service.url}/#/{address}")
        ready.wait_for(state="attached")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        red = int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
        assert (red < 128) == (scheme == "dark")


def test_a_batch_shows_its_counts_and_offers_its_summary(service, visit):
    data = {"g": ["a"] * 5 + ["b"], "y": [4, 5, 3, 6, 5, "five"]}
    job = service.run(MEAN | {"target": MEAN["target"] | {"data": data}, "by": "g"})
    page = visit(service, f"jobs/{job['id']}")
    expect(page.get_by_role("heading", level=2).first).to_have_text("1 of 2 groups converged")
    link = region(page, "Download the summary").get_by_role("link", name="CSV")
    expect(link).to_have_attribute("href", re.compile("/summary"))


def test_the_verdict_gives_the_answer_and_covers_the_fit(service, visit):
    x = list(range(-30, 31))
    data = {"x": x, "y": [each**2 + each % 7 for each in x]}
    job = service.run({"target": {"family": "regression", "params": {"formula": "y ~ x"}, "data": data}, "seed": 1})
    verdict = region(visit(service, f"jobs/{job['id']}"), "Verdict")
    expect(verdict).to_contain_text("The model does not fit these data")
    expect(verdict).to_contain_text(job["result"]["answer"])
