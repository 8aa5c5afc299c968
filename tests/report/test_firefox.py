"""Both pages in Firefox. Playwright cannot drive a stock Firefox, so this uses WebDriver BiDi."""

import itertools
import json
import shutil
import subprocess

import pytest
from browser import LAPTOP_VIEWPORT, PHONE_VIEWPORT
from support import make_study_table
from websockets.sync.client import connect

import microbelink as ml

#: Filters a list, opens its first row, and goes back through both history entries.
SCENARIO = """(async () => {
    while (document.body.hasAttribute("aria-busy")) await new Promise(requestAnimationFrame);
    const list = document.querySelector(".list").parentElement;
    const getView = () => ({
        names: [...document.querySelector(".list").querySelectorAll("tbody .link")]
            .map(name => name.textContent),
        panel: document.querySelector("#panel[open] h2")?.textContent ?? null,
        fits: document.documentElement.scrollWidth <= innerWidth,
    });
    const runUntilPopstate = (action) => new Promise(resolve => {
        addEventListener("popstate", resolve, {once: true});
        action();
    });
    const views = [getView()];
    const input = list.querySelector("input");
    input.value = views[0].names[1];
    input.dispatchEvent(new Event("input", {bubbles: true}));
    views.push(getView());
    list.querySelector("tbody tr").click();
    views.push(getView());
    await runUntilPopstate(() => document.querySelector("#panel .close").click());
    views.push(getView());
    await runUntilPopstate(() => history.back());
    return JSON.stringify([...views, getView()]);
})()"""


@pytest.fixture(scope="module")
def send_command(tmp_path_factory):
    """Yield a function that sends one command to a headless Firefox, and returns its result."""
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if executable is None:
        pytest.skip("put firefox on PATH to test the HTML pages in it")
    profile = tmp_path_factory.mktemp("firefox")
    # Firefox would otherwise look for updates of its settings.
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);')
    arguments = [executable, "--headless", "--offline", "--profile", profile]
    arguments += ["--remote-debugging-port", "0"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stderr if "BiDi listening" in line).split()[-1]
            with connect(f"{url}/session", proxy=None, open_timeout=60) as socket:
                identifiers = itertools.count()

                def send_message(method, **parameters):
                    command = {"id": next(identifiers), "method": method, "params": parameters}
                    socket.send(json.dumps(command))
                    # The only subscription is to the console, so any event is a failure.
                    response = json.loads(socket.recv(timeout=60))
                    assert response["type"] == "success", response
                    return response["result"]

                send_message("session.new", capabilities={})
                yield send_message
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def page_paths(tmp_path_factory):
    directory, data = tmp_path_factory.mktemp("pages"), ml.load(make_study_table(0))
    ml.write_report(data, directory / "report.html", "ease")
    result = ml.match(["M00", "M02", "M04"], data, disease="D00", model="ease")
    ml.write_match_page(result, directory / "match.html")
    return {name: directory / f"{name}.html" for name in ("report", "match")}


@pytest.mark.parametrize("viewport", [LAPTOP_VIEWPORT, PHONE_VIEWPORT], ids=["laptop", "phone"])
@pytest.mark.parametrize("name", ["report", "match"])
def test_filter_panel_and_history(send_command, page_paths, name, viewport):
    context = send_command("browsingContext.create", type="tab")["context"]
    send_command("session.subscribe", events=["log.entryAdded"], contexts=[context])
    send_command("browsingContext.setViewport", context=context, viewport=viewport)
    url = page_paths[name].as_uri()
    send_command("browsingContext.navigate", context=context, url=url, wait="complete")
    response = send_command(
        "script.evaluate", expression=SCENARIO, target={"context": context}, awaitPromise=True
    )
    assert response["type"] == "success", response
    initial, filtered, opened, closed, restored = json.loads(response["result"]["value"])
    assert filtered["names"] == initial["names"][1:2] != []
    assert opened["panel"].startswith(filtered["names"][0])
    assert (closed, restored) == (filtered, initial)
    assert initial["fits"]
