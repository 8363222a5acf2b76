"""Times the page in Chromium on a wide job and a long one: python -m tests.app.web.timings"""

import shutil
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.app.harness import NORMAL, Service

REPEATS = 5
JOBS = {
    "2 parameters, 4 x 1,000 draws": {"target": NORMAL | {"size": 2}, "sampler": {"draws": 1000}},
    "10,000 parameters, 4 x 1,000 draws": {"target": NORMAL | {"size": 10_000}, "sampler": {"draws": 1000}},
    "2 parameters, 4 x 250,000 draws": {"target": NORMAL | {"size": 2}, "sampler": {"draws": 250_000}},
}
UNTIL_PLOTTED = """async click => {
    const old = document.querySelector(".plots figure");
    const started = click ? performance.now() : 0;
    document.querySelector(click)?.click();
    const plotted = () => document.querySelectorAll(".sampler svg:has(path)").length === 6;
    while (!plotted() || (click && old.isConnected)) await new Promise(requestAnimationFrame);
    return performance.now() - started;
}"""


def measure(browser, service, job_id):
    """From an empty cache."""
    with browser.new_context() as context:
        page = context.new_page()
        devtools = context.new_cdp_session(page)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
        server_started = sum(service.api.process.cpu_times()[:2])
        page.goto(f"{service.url}/#/jobs/{job_id}?plot=")
        opening = page.evaluate(UNTIL_PLOTTED, None)
        server = 1000 * (sum(service.api.process.cpu_times()[:2]) - server_started)
        metrics = {each["name"]: each["value"] for each in devtools.send("Performance.getMetrics")["metrics"]}
        switching = page.evaluate(UNTIL_PLOTTED, ".summary [aria-pressed=false]")
        size = page.evaluate("performance.getEntriesByType('resource').reduce((sum, e) => sum + e.transferSize, 0)")
    return {
        "open, ms": opening,
        "page CPU, ms": 1000 * metrics["TaskDuration"],
        "server CPU, ms": server,
        "plot another, ms": switching,
        "fetched, kB": size / 1000,
    }


def main():
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder)) as service, sync_playwright() as playwright:
        service.start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, job in JOBS.items():
            job_id = service.run(job | {"seed": 1})["id"]
            runs = [measure(browser, service, job_id) for _ in range(REPEATS)]
            print(name, {figure: round(statistics.median(run[figure] for run in runs)) for figure in runs[0]})


if __name__ == "__main__":
    main()
