"""Takes the picture of the page that the README shows: python -m tests.app.web.screenshot"""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from tests.app.harness import Service
from tests.app.web.pages import plot, region

PICTURE = Path(__file__).parents[3] / "docs" / "images" / "job.png"
WIDTH = 1200


def main():
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder)) as service, sync_playwright() as playwright:
        job = service.start().client.get("/v1/families/regression").json()["example"]
        job_id = service.run(job | {"label": "Rent by area and district", "seed": 1})["id"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 1400}, device_scale_factor=1.5)
        page.goto(f"{service.url}/#/jobs/{job_id}")
        plot(page, "rent by area").wait_for()
        last = region(page, "The data and the fit").bounding_box()
        taken = page.screenshot(clip={"x": 0, "y": 0, "width": WIDTH, "height": last["y"] + last["height"] + 14})
    Image.open(io.BytesIO(taken)).convert("RGB").save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
