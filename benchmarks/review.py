"""How long `sameas review` takes to open, and to answer a key or a search, in headless Chromium.

Opening runs from the start of the process to the first pair on the page, and a key from its press to the next pair,
with the decision on the disk. The searches are for the first words of records that were shown, as they are typed.
Each folder is copied, without its decisions, and is left as it was.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from playwright.sync_api import Page, sync_playwright

OPEN_BAR, KEY_BAR = 2.0, 100  # seconds, and milliseconds
CASE, READY = "table.pair, table.cluster", "main[data-ready]"
ACT = """(words) => new Promise((resolve) => {
    const start = performance.now(), main = document.querySelector("main");
    new MutationObserver((_, watcher) => {
        watcher.disconnect();
        requestAnimationFrame(() => resolve(performance.now() - start));
    }).observe(main, { childList: true });
    const box = document.querySelector("#query");
    if (words) Object.assign(box, { value: words }).dispatchEvent(new Event("input"));
    else dispatchEvent(new KeyboardEvent("keydown", { key: "m" }));
})"""


def sitting(page: Page, source: Path, keys: int) -> tuple[float, list[float], list[float]]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(source, Path(scratch, "result"), ignore=shutil.ignore_patterns("*.sqlite")))
        run = json.loads((folder / "run.json").read_bytes())
        (folder / "run.json").write_text(json.dumps(run | {"decisions": None}))  # never a screening's real store
        start = time.perf_counter()
        with subprocess.Popen([sys.executable, "-m", "sameas", "review", folder], stdout=subprocess.PIPE) as server:
            try:
                page.goto(server.stdout.readline().split()[1].decode())
                page.wait_for_selector(CASE)
                opened, presses, queries = time.perf_counter() - start, [], []
                while len(presses) < keys and page.wait_for_selector(READY) and page.query_selector(CASE):
                    words = " ".join(page.locator("main tbody bdi").all_text_contents()[:3])
                    queries.append(words[: 1 + len(presses) % len(words)])
                    presses.append(page.evaluate(ACT))
                searches = [page.evaluate(ACT, words) for words in queries]
            finally:
                server.kill()
    return opened, presses, searches


def measure(page: Page, folder: Path, runs: int, keys: int) -> dict[str, object]:
    sittings = [sitting(page, folder, keys) for _ in range(runs)]
    opened = statistics.median(one[0] for one in sittings)
    row, within = {"folder": folder.name, "open s": round(opened, 2)}, opened < OPEN_BAR
    for at, name in enumerate(("key", "search"), 1):
        times = sorted(one for own in sittings for one in own[at])
        slow = times[len(times) * 95 // 100]
        row |= {f"{name} ms": round(statistics.median(times)), f"{name} ms, 95th percentile": round(slow)}
        within &= slow < KEY_BAR
    return row | {"within the bars": within}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="results with pairs for review, or with alerts")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--keys", type=int, default=50)
    given = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        rows = [measure(browser.new_page(), folder, given.runs, given.keys) for folder in given.folders]
    pl.DataFrame(rows).write_csv(sys.stdout)


if __name__ == "__main__":
    main()
