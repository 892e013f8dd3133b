"""The installed package, through its command alone and with warnings as errors.

The command is the one beside the Python that runs the tests, unless SAMEAS_COMMAND names another installation's.
"""

# ruff: noqa: F811
import csv
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
from browser import READY, browser, visit  # noqa: F401

SAMEAS = os.environ.get("SAMEAS_COMMAND") or Path(sysconfig.get_path("scripts"), "sameas")


@pytest.fixture(autouse=True)
def away_from_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent.parent / "examples", tmp_path / "work"))
    monkeypatch.setenv("PYTHONWARNINGS", "error")


def run(*arguments):
    done = subprocess.run([SAMEAS, *arguments], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr  # a warning in a thread or a finaliser leaves the exit status at 0


def read(path, *columns):
    """These columns of each row, by the pair of ids that the row starts with."""
    with Path(path).open(encoding="utf-8", newline="") as file:
        return {tuple(row.values())[:2]: tuple(row[name] for name in columns) for row in csv.DictReader(file)}


def test_decisions_on_the_review_page_reach_the_final_links(visit):
    run("link", "customers.csv", "register.csv", "--out", "result")
    decided = []
    with (
        Path("server.log").open("w") as log,
        subprocess.Popen([SAMEAS, "review", "result"], stdout=subprocess.PIPE, stderr=log, text=True) as server,
    ):
        try:
            invitation = server.stdout.readline()
            assert invitation.startswith("Open http://127.0.0.1:"), Path("server.log").read_text()
            link = invitation.split()[1]
            seen = visit(link, allow=link.partition("?")[0])
            for key in "mn":
                seen.page.wait_for_selector(READY)
                shown = seen.page.wait_for_selector("table.pair")
                decided.append(tuple(seen.page.locator("table.pair thead b").all_text_contents()))
                seen.page.keyboard.press(key)
                shown.wait_for_element_state("hidden")
        finally:
            server.kill()
    assert not (seen.errors or seen.blocked)
    assert "Traceback" not in Path("server.log").read_text()

    run("finalise", "result")
    accepted, rejected = decided
    links, final = read("result/links.csv", "decision"), read("result/final_links.csv", "decision", "decided_by")
    assert links[accepted] == links[rejected] == ("review",)
    assert final[accepted] == ("match", "reviewer")
    assert rejected not in final


def test_a_cleared_alert_stays_cleared_the_next_night():
    screen, namesake = ("screen", "customers.csv", "--list", "watchlist.csv"), ("c7", "W2")
    run(*screen, "--out", "monday")
    alerts = set(read("monday/alerts.csv"))
    assert alerts > {namesake}

    run("clear", "monday", *namesake, "--reason", "Passport seen", "--reviewer", "ann")
    run(*screen, "--since", "monday", "--out", "tuesday")
    assert set(read("tuesday/alerts.csv")) == alerts - {namesake}
    assert read("tuesday/cleared.csv", "reviewer", "reason") == {namesake: ("ann", "Passport seen")}
