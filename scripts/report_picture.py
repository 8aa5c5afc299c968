"""Regenerate docs/report.png from `example`. It needs the test group, and chromium on PATH."""

import shutil
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

import microbelink as ml

SCREENSHOT_PATH = Path(__file__).parent.parent / "docs" / "report.png"

with TemporaryDirectory() as directory, sync_playwright() as playwright:
    ml.write_report("example", path := Path(directory, "report.html"))
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1360, "height": 760})
    page.goto(f"{path.as_uri()}#disease=Crohn's disease&tab=candidates")
    page.locator("#tab-panel tbody tr").first.click()
    screenshot = Image.open(BytesIO(page.screenshot())).convert("RGB")
    screenshot.quantize(256, Image.Quantize.MAXCOVERAGE).save(SCREENSHOT_PATH, optimize=True)
