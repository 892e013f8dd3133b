"""The review page: in a browser against the real command, and its guards and queues without one."""

# ruff: noqa: F811
import random
import subprocess
import sys
import threading

import polars as pl
import pytest
from browser import READY, browser, type_words, visit  # noqa: F401
from outcomes import SAMEAS
from reviewing import EXAMPLES, MARKUP, answer, originals, saved  # noqa: F401
from werkzeug.serving import make_server

import sameas
from sameas import InputError
from sameas.labels.store import read_history
from sameas.review import finding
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
        seen.page.wait_for_selector(READY)
        return server, seen

    yield open_page
    for server in servers:
        server.kill()
        server.communicate()


@pytest.fixture
def serve(visit):
    """Quicker than the command. Each folder takes the place of the one before it, at the same address."""
    apps = []
    server = make_server("127.0.0.1", 0, lambda *request: apps[-1](*request), threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    address = f"http://127.0.0.1:{server.server_port}/"

    def open_page(folder, page=None, *, load=True):
        token = f"token{len(apps)}"
        apps.append(make_app(open_cases(folder), "ann", token, server.server_port))
        if page is None:
            page = visit(f"{address}?token={token}", allow=address).page
        elif load:
            page.goto(f"{address}?token={token}")
        page.wait_for_selector(READY)
        return page

    yield open_page
    server.shutdown()
    server.server_close()


def ids(page):
    return tuple(page.locator("table.pair thead b").all_text_contents())


def after(page, action, *arguments):
    """Do it, and wait for what then shows."""
    shown = page.query_selector("main > div")
    action(*arguments)
    shown.wait_for_element_state("hidden")
    page.wait_for_selector(READY)


def press(page, key):
    after(page, page.keyboard.press, key)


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
    assert ids(again.page) not in expected and again.page.text_content("[data-queue=review] small").startswith("1 of")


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
    type_words(page, "needs escalation")
    page.keyboard.press("Enter")
    assert (page.input_value("#reason"), read_history(folder / "decisions.sqlite").height) == ("needs escalation", 1)
    page.fill("#reason", "")
    page.keyboard.press("Escape")
    page.keyboard.press("n")
    type_words(page, "mum's namesake")
    press(page, "Enter")
    press(page, "m")
    alerts = sameas.load_result(folder)
    assert alerts.cleared["reviewer", "reason"].rows() == [("ann", "Birth date differs"), ("ann", "mum's namesake")]
    assert alerts.alerts["status"].to_list() == ["confirmed"]
    with pytest.raises(InputError, match="no reason"):
        Desk(open_cases(folder)).decide(0, "non-match", " ", "bo", 0)


def test_no_decision_is_made_or_undone_unseen(saved, serve):
    page = serve(folder := saved("link"))
    first = ids(page)
    # The second press comes as the next pair appears, however slow the machine is.
    page.evaluate("""() => new MutationObserver((_, watcher) => {
        watcher.disconnect();
        document.querySelector("[data-key=m]").click();
    }).observe(document.querySelector("main"), { childList: true })""")
    after(page, page.click, "[data-key=m]")
    assert standing(folder) == {first: "match"} and "Too soon" in page.text_content("#message")

    second = ids(page)
    type_words(page, "not the same man")
    page.wait_for_selector("text=That looked like typing")
    assert (ids(page), page.input_value("#reason")) == (second, "not the same man")
    assert standing(folder) == {first: "match"}
    page.keyboard.press("Escape")

    page.wait_for_selector(READY)
    answer(other := saved("dedupe"), [("c1", "c2", "match")])
    serve(other, page, load=False)
    page.keyboard.press("u")
    page.wait_for_selector("text=This link is out of date")
    serve(other, page).keyboard.press("z")
    page.wait_for_selector("text=Nothing to undo")
    assert standing(other) == {("c1", "c2"): "match"}


def test_an_unsure_alert_is_not_decided_and_comes_back_the_next_night(saved, serve):
    page = serve(folder := saved("screen"))
    for key in ("r", "1", "Enter"):
        page.keyboard.press(key)
    press(page, "n")
    doubtful = ids(page)
    press(page, "u")
    press(page, "s")
    assert page.text_content("main h2") == "1 of 3 are decided"
    assert read_history(folder / "decisions.sqlite")["reason"].to_list() == ["Birth date differs", ""]
    sameas.screen(EXAMPLES / "customers.csv", EXAMPLES / "watchlist.csv", since=folder).save(folder.parent / "next")
    waiting = Desk(open_cases(folder.parent / "next"))
    waiting.skip([waiting.next("review", "night")["case"]["number"]], "night")
    assert tuple(waiting.next("review", "night", held_too=True)["case"]["ids"]) == doubtful
    after(page, page.fill, "#query", " ".join(doubtful).lower())
    assert page.locator("table.listed tbody button").all_text_contents() == [" and ".join(doubtful)]


def test_under_four_eyes_one_clearance_is_shown_as_proposed(tmp_path, serve):
    sameas.screen(EXAMPLES / "customers.csv", EXAMPLES / "watchlist.csv", four_eyes=True).save(tmp_path)
    first = ids(page := serve(tmp_path))

    def clear():
        page.fill("#reason", "another birth date")
        after(page, page.click, "[data-key=n]")
        return page.text_content("#message").rpartition(", ")[2], page.text_content("[data-queue=review] small")

    assert clear() == ("clearance proposed.", "0 of 3") and ids(page) != first
    status = sameas.review_status(tmp_path).summary()
    assert "0 of 3 decided" in status and "second reviewer: 1." in status and "has changed" not in status
    after(page, page.click, "[data-queue=overview]")
    assert "clearance proposed" in page.text_content("table.listed") and "cleared (0)" in page.text_content("#state")
    after(page, page.click, "table.listed button")
    assert "ann: clearance proposed" in page.text_content(".note")
    page.fill("#reviewer", "bob")
    assert clear() == ("cleared.", "1 of 3")


def test_any_cluster_can_be_found_split_and_joined(saved, serve):
    result = sameas.load_result(folder := saved("dedupe"))
    sized = result.clusters.with_columns(size=pl.len().over("cluster_id"))
    in_review = result.links.filter(decision="review")["left_id"].to_list()
    sure = sized.filter(~pl.col("id").is_in(in_review).any().over("cluster_id"))
    members = sure.filter(size=3).filter(cluster_id=pl.first("cluster_id"))["id"].to_list()
    stranger = sure.filter(size=1)["id"][0]
    page = serve(folder)

    def groups():
        final = dict(sameas.finalise(folder).clusters.select("id", "cluster_id").rows())
        return len({final[id] for id in members}), final[stranger] == final[members[0]]

    after(page, page.fill, "#query", members[0])
    after(page, page.click, "table.found button")
    assert page.locator("table.cluster tbody b").all_text_contents() == members
    page.select_option(f"[aria-label='Group of {members[2]}']", "2")
    press(page, "m")
    assert groups() == (2, False) and "ann: non-match" in page.text_content(".note")

    after(page, page.click, "text=Find a record to join")
    after(page, page.fill, "#query", stranger)
    page.check(f"[aria-label='Choose {stranger}']")
    after(page, page.click, "text=Open the ticked clusters together")
    page.click("text=All the same")
    press(page, "m")
    assert groups() == (1, True)
    press(page, "z")
    assert groups() == (2, False)


def test_a_cluster_is_asked_about_once(tmp_path, one):
    result = sameas.dedupe(one.tables[0].head(400), settings=sameas.Settings(match_probability=1.0))
    result.save(tmp_path)
    desk, asked, cluster_of = Desk(open_cases(tmp_path)), [], dict(result.clusters.rows())
    while "rest" not in (shown := desk.next("review", "window")):
        desk.look_ahead()
        if case := shown["case"]:
            desk.decide(case["number"], "match", "", "ann", 0)
        else:
            desk.group([[row["id"] for row in shown["cluster"]["rows"]]], "", "ann", 0, sure=True)
        asked.append(frozenset(map(cluster_of.get, (case or shown["cluster"])["ids"])))
    assert len(set(asked)) == len(asked) < result.run["outcome"]["review"]
    assert shown["progress"]["review"] == (result.run["outcome"]["review"],) * 2


def test_a_cluster_that_was_worked_out_ahead_shows_what_was_decided_since(tmp_path, one):
    sameas.dedupe(one.tables[0].head(400), settings=sameas.Settings(match_probability=1.0)).save(tmp_path)
    desk, other = Desk(open_cases(tmp_path)), Desk(open_cases(tmp_path))

    def following(own, shown):
        own.skip([shown["case"]["number"]] if shown["case"] else shown["cluster"]["doubts"], "window")
        return own.next("review", "window")

    first = desk.next("review", "window")
    desk.look_ahead()
    second = following(other, first)
    ids = (second["case"] or second["cluster"])["ids"]
    stranger = other.cases.pairs.filter(queue="review")["left_id"][-1]
    other.group([[ids[0], stranger]], "", "bo", 0, sure=True)
    assert following(desk, first) == other.next("review", "window") != second


def test_every_decision_is_listed(saved):
    pairs = [(f"c{left}", f"r{right}", "non-match") for left in range(1, 27) for right in range(1, 21)]
    answer(folder := saved("link"), pairs)
    desk = Desk(open_cases(folder))
    listed = [one for page in range(desk.overview()["pages"]) for one in desk.overview(page=page)["listed"]]
    assert sorted((one["left_id"], one["right_id"], one["verdict"]) for one in listed) == sorted(pairs)


def test_the_page_asks_questions_and_refits(saved, start):
    _, seen = start(folder := saved("link"), "ann")
    page, asked = seen.page, []
    after(page, page.click, "[data-queue=questions]")
    for key in "mn":
        asked.append(ids(page))
        press(page, key)
    assert asked == sameas.load_result(folder).questions(2).select("left_id", "right_id").rows()
    while page.is_enabled("[data-key=s]"):
        shown = page.query_selector("main > div")
        page.keyboard.press("s")
        shown.wait_for_element_state("hidden")
    page.click("text=Refit the model")
    assert "with 2 labels" in page.wait_for_selector("h2:has-text('What changed')").text_content()
    assert "More answers" in page.text_content(".note") and not seen.errors
    assert sameas.load_result(folder).explain(*asked[1]).status == "labelled"


def test_a_narrow_window_shows_every_column_and_says_why_a_pair_is_there(tmp_path, one, serve):
    rows = one.tables[0].with_columns(account=pl.format("A-{}", "id"))
    twin = rows.with_columns(id="twin-" + pl.col("id")).head(3).with_columns(phone=pl.lit(None, pl.String))
    settings = sameas.Settings(columns={"account": sameas.Column(role="ignore")}, cardinality="one-to-one")
    result = sameas.link(pl.concat([rows.head(300), twin]), rows.head(300), settings=settings)
    result.save(tmp_path)
    below = result.links.filter(pl.col("probability") < 0.5)
    assert f"and {below.height} below it" in result.summary() and f"and {below.height} below it" in result.report()

    page = serve(tmp_path)
    page.set_viewport_size({"width": 640, "height": 400})
    after(page, page.evaluate, "(ids) => { openRecords(ids) }", list(below.row(0)[:2]))
    assert "below the review cut-off of 50.0%" in page.text_content(".note")
    assert page.locator(".cell small").all_text_contents()[:2] == ["first_name", "last_name"]
    assert f"A-{below['right_id'][0]}" in page.text_content("tr.aside")
    assert min(label.bounding_box()["width"] for label in page.locator(".term > span").all()) > 200
    page.keyboard.press("PageDown")
    page.wait_for_function("() => scrollY > 0")

    page.fill("#reason", "long " * 300)
    page.keyboard.press("Enter")
    press(page, "n")
    after(page, page.click, "[data-queue=overview]")
    assert min(cell.bounding_box()["width"] for cell in page.locator("table.listed td").all()) > 150
    assert page.evaluate("document.documentElement.scrollWidth") <= 640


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


@pytest.mark.parametrize("size", [0, 1, 64, 700])
def test_a_search_finds_what_a_scan_does_until_it_has_enough(size, monkeypatch):
    monkeypatch.setattr(finding, "BLOCKS_AT_ONCE", 3)
    monkeypatch.setattr(finding, "MOST_COUNTED", 100)
    draw = random.Random(size)
    texts = ["".join(draw.choices("abcd \x1e", k=draw.randrange(9))) for _ in range(size)]
    finder = finding.Finder(pl.Series(texts, dtype=pl.String))
    for query in ("a", "AB", "abc", "dd ab", "c bad", "e"):
        every = [at for at, text in enumerate(texts) if all(word in text for word in query.lower().split())]
        found = finder.find(query).to_list()
        assert found == every[: len(found)] and (found == every or len(found) > 100)
