"""The review page: in a browser against the real command, and its guards and queues without one."""

# ruff: noqa: F811
import subprocess
import sys

import pytest
from browser import browser, visit  # noqa: F401
from outcomes import SAMEAS
from reviewing import MARKUP, originals, saved  # noqa: F401

import sameas
from sameas import InputError
from sameas.labels.store import read_history
from sameas.review.desk import Desk
from sameas.review.differences import mark_differences
from sameas.review.opening import open_cases
from sameas.review.server import make_app


@pytest.fixture
def start(visit):
    servers = []

    def open_page(folder, reviewer):
        command = [*SAMEAS, "review", folder, "--reviewer", reviewer]
        servers.append(server := subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        link = server.stdout.readline().split()[1]
        seen = visit(link, allow=link.partition("?")[0])
        seen.page.wait_for_selector("table.pair")
        return server, seen

    yield open_page
    for server in servers:
        server.kill()
        server.communicate()


def ids(page):
    return tuple(page.locator("table.pair thead b").all_text_contents())


def press(page, key):
    """And wait for the next pair."""
    shown = page.query_selector("main > div")
    page.keyboard.press(key)
    shown.wait_for_element_state("hidden")


def standing(folder):
    return {(a, b): word for a, b, word in sameas.review_status(folder).decisions[:, :3].rows()}


def test_two_reviewers_decide_by_keyboard_and_a_killed_server_loses_nothing(saved, start):
    folder = saved("link")
    (server, ann), (_, bo) = start(folder, "ann"), start(folder, "bo")
    expected = {}
    for page, key, word in [(ann.page, "m", "match"), (bo.page, "n", "non-match"), (ann.page, "u", "unsure")]:
        assert ids(ann.page) != ids(bo.page) and ids(page) not in expected
        expected[ids(page)] = word
        press(page, key)
    press(bo.page, "z")
    assert expected.pop(ids(bo.page)) == "non-match"
    assert not (ann.errors or ann.blocked or bo.errors or bo.blocked)

    server.kill()
    assert "token" not in server.communicate()[1]
    assert standing(folder) == expected
    ann.page.keyboard.press("m")
    assert "Not done" in ann.page.wait_for_selector("#message.error").text_content()
    _, again = start(folder, "ann")
    assert ids(again.page) not in expected and again.page.text_content("[data-queue=review] small").startswith("2 of")


def test_markup_in_a_record_stays_text(saved, start):
    _, seen = start(saved("odd"), MARKUP)
    while ids(seen.page)[0] != "007":
        press(seen.page, "m")
    assert MARKUP in seen.page.text_content("main") and seen.page.input_value("#reviewer") == MARKUP
    assert seen.page.locator("main mark").all_text_contents() == ["e"]
    press(seen.page, "m")
    seen.page.click("[data-queue=overview]")
    seen.page.wait_for_selector("text=Measured error rates")
    assert MARKUP in seen.page.text_content("main")
    assert (seen.page.locator("img").count(), seen.page.title(), seen.errors) == (0, "sameas: review", [])


def test_an_alert_is_cleared_only_with_a_reason(saved, start):
    folder = saved("screen")
    page = start(folder, "ann")[1].page
    for key in ("n", "Enter", "1"):
        page.keyboard.press(key)
    assert read_history(folder / "decisions.sqlite").is_empty()
    press(page, "Enter")
    page.keyboard.type("nmum's namesake")
    press(page, "Enter")
    press(page, "m")
    alerts = sameas.load_result(folder)
    assert alerts.cleared["reviewer", "reason"].rows() == [("ann", "Birth date differs"), ("ann", "mum's namesake")]
    assert alerts.alerts["status"].to_list() == ["confirmed"]
    with pytest.raises(InputError, match="no reason"):
        Desk(open_cases(folder)).decide(0, "non-match", " ", "bo", 0)


def test_every_request_needs_the_token_the_host_and_the_origin(saved):
    app = make_app(open_cases(saved("link")), "ann", "secret", 8123)
    for method, path in [("GET", "/"), ("GET", "/review.js"), ("POST", "/overview")]:

        def ask(token="secret", method=method, path=path, **headers):
            headers = {"Host": "127.0.0.1:8123"} | headers
            client = app.test_client()
            return client.open(path, method=method, query_string={"token": token}, headers=headers, buffered=True)

        refused = [
            ask(""),
            ask("sécret"),
            ask(Host="other.example:8123"),
            ask(Origin="http://127.0.0.1:9"),
            ask(Origin="null"),
        ]
        assert [one.status_code for one in (ask(Origin="http://127.0.0.1:8123"), *refused)] == [200] + [403] * 5
        assert (ask().headers["Cache-Control"], ask().headers["Referrer-Policy"]) == ("no-store", "no-referrer")
        assert "unsafe" not in ask().headers["Content-Security-Policy"]


def test_a_disagreement_shows_until_someone_who_saw_it_overrules(saved):
    folder = saved("link")
    desk = Desk(open_cases(folder))
    first = desk.decide(0, "match", "", "ann", 0)
    second = desk.decide(0, "non-match", "", "bo", 0)
    assert "ann: match; bo: non-match" in sameas.review_status(folder).summary()
    assert sameas.finalise(folder).conflicts.height == desk.show(0)["disputed"] == 1
    with pytest.raises(InputError, match="one's own"):
        desk.undo(first, "bo")
    ruling = desk.decide(0, "non-match", "", "cy", second)
    assert list(standing(folder).values()) == ["non-match"]
    assert "older than the last decision" in sameas.review_status(folder).summary()
    assert desk.undo(ruling, "cy")["disputed"] == 1
    desk.undo(second, "bo")
    assert list(standing(folder).values()) == ["match"]


def test_samples_are_blind_and_take_each_band_in_its_order(saved):
    cases = open_cases(saved("dedupe"))
    desk, served = Desk(cases), []
    bands = [one["stratum"] for one in cases.strata if one["decision"] != "review"]
    for _ in bands:
        case = desk.next("samples", "window")["case"]
        assert case["run"] is None and not any(line["terms"] for line in case["lines"])
        assert not any(side["cluster"] or any("probability" in one for one in side["rivals"]) for side in case["sides"])
        desk.decide(case["number"], "match", "", "ann", 0)
        served.append(case["number"])
    assert sorted(served) == [cases.pairs.filter(stratum=band)["case"][0] for band in bands]


def test_a_pair_for_review_comes_with_the_rest_of_its_clusters(tmp_path, one):
    result = sameas.dedupe(*one.tables, settings=sameas.Settings(match_probability=0.9999))
    result.save(tmp_path)
    cases, cluster_of, found = open_cases(tmp_path), dict(result.clusters.rows()), 0
    for number in cases.pairs.filter(queue="review")["case"].head(30):
        case = Desk(cases).show(number)["case"]
        for id, side in zip(case["ids"], case["sides"], strict=True):
            rest = {other for other, own in cluster_of.items() if own == cluster_of[id]} - set(case["ids"])
            assert ({other["id"] for other in side["cluster"]}, side["cluster_size"]) == (rest, len(rest))
            found += len(rest)
    assert found


def test_a_page_stops_when_its_run_is_replaced(saved):
    desk = Desk(open_cases(folder := saved("link")))
    sameas.load_result(saved("dedupe")).save(folder)
    with pytest.raises(InputError, match="a new run has replaced"):
        desk.next("review", "window")


def test_without_flask_the_message_names_the_extra(saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "flask", None)
    with pytest.raises(InputError, match=r"sameas\[review\]"):
        sameas.serve_review(saved("link"))


@pytest.mark.parametrize(
    ("left", "right", "marked"),
    [
        ("1977-05-09", "09/05/1977", ["", ""]),
        ("1977-05-09", "1977-09-05", ["59", "95"]),
        ("07526 474510", "07526-474-510", ["", ""]),
        ("F", "female", ["", ""]),
        ("male", "female", ["", "fe"]),
        ("J. Quill", "Quill, Jo Ann", ["", "oAnn"]),
        ("İpek Öz", "", ["", ""]),
    ],
)
def test_differences_are_marked(left, right, marked):
    sides = mark_differences(left, right)
    assert ["".join(text for text, _ in pieces) for pieces in sides] == [left, right]
    assert ["".join(text for text, differs in pieces if differs) for pieces in sides] == marked
