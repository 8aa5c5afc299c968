"""Fixtures that open a page in headless Chromium, and fail on an error or a request."""

import csv
import json
import re
import shutil
import zlib
from base64 import b64decode
from urllib.parse import urlencode

import pytest

LAPTOP_VIEWPORT, PHONE_VIEWPORT = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
VIEWPORTS = pytest.mark.parametrize(
    "viewport", [LAPTOP_VIEWPORT, PHONE_VIEWPORT], ids=["laptop", "phone"]
)
#: Names that would break a page unless they are escaped.
MARKUP_NAMES = [
    "<img src=x onerror=alert(1)>",
    "</script><script>alert(1)</script><!--",
    '=HYPERLINK("x","y")',
    "{{ 7 * 7 }} &amp; ${a} \"q\" 'q'",
    "__proto__",
    "Ünï 菌 #a=b&c%zz",
    "W" * 120,
]


@pytest.fixture(scope="module")
def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None:
        pytest.skip("put chromium on PATH to test the HTML pages in a browser")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def open_page(chromium):
    errors = []
    context = chromium.new_context(offline=True)
    context.set_default_timeout(20_000)

    def open_file(path, viewport=LAPTOP_VIEWPORT, **parameters):
        page = context.new_page()
        page.set_viewport_size(viewport)
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        page.on("dialog", lambda dialog: (errors.append(dialog.message), dialog.dismiss()))
        allowed_prefixes = (path.as_uri(), "blob:", "data:")
        page.on(
            "request",
            lambda request: request.url.startswith(allowed_prefixes) or errors.append(request.url),
        )
        page.goto(path.as_uri() + (f"#{urlencode(parameters)}" if parameters else ""))
        wait_until_rendered(page)
        return page

    yield open_file
    context.close()
    assert errors == []


def wait_until_rendered(page):
    page.wait_for_selector("body:not([aria-busy])")


def load_current_url(page):
    page.reload()
    wait_until_rendered(page)


def move_in_history(page, delta):
    """Go back or forward by `delta` entries, and wait until the page has rendered the view."""
    page.evaluate(
        """delta => new Promise(resolve => {
            addEventListener("popstate", () => resolve(), {once: true});
            history.go(delta);
        })""",
        delta,
    )


def close_panel(page):
    """Press Escape, and wait until the history has returned to the entry before the panel."""
    page.evaluate("void (self.popped = new Promise(done => addEventListener('popstate', done)))")
    page.keyboard.press("Escape")
    page.evaluate("popped.then(() => null)")


def download_file(page, selector, button_name):
    """Return the name and the text of the file that a button inside `selector` downloads."""
    with page.expect_download() as download:
        page.locator(selector).get_by_role("button", name=button_name).click()
    return download.value.suggested_filename, download.value.path().read_text("utf-8-sig")


def download_csv(page, selector):
    """Return the CSV rows of the table inside `selector`."""
    return list(csv.DictReader(download_file(page, selector, "Download CSV")[1].splitlines()))


def read_payload(path):
    encoded = re.search(r'id="payload">(.*?)</script>', path.read_text("utf-8"))[1]
    return json.loads(zlib.decompress(b64decode(encoded)))


def get_row_names(page, selector):
    """Return the names in the visible rows of the table inside `selector`."""
    return page.locator(f"{selector} tbody button.link").all_text_contents()


def get_pubmed_urls(page):
    """Return the URLs of the PMID links in the side panel."""
    links = page.locator("#panel a", has_text="PMID")
    return set(links.evaluate_all("links => links.map(link => link.href)"))


def is_within_viewport(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def find_broken_words(page, selector):
    """Return the words inside `selector` that wrap onto a second line."""
    return page.locator(selector).evaluate_all(
        r"""roots => roots.flatMap(root => {
            const words = [], walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
            for (let node; (node = walker.nextNode()); ) {
                for (const {0: word, index} of node.data.matchAll(/[A-Za-z]+/g)) {
                    const range = new Range();
                    range.setStart(node, index);
                    range.setEnd(node, index + word.length);
                    const rectangles = [...range.getClientRects()].filter(box => box.width);
                    if (new Set(rectangles.map(box => box.top)).size > 1) words.push(word);
                }
            }
            return words;
        })"""
    )


def count_injected_elements(page):
    """Count the elements that could only come from a name that was parsed as markup."""
    return page.locator("img, script:not(#payload, [type=module])").count()
