"""The report: its figures, what it must not hold, and its charts in a browser."""

import re
from dataclasses import replace
from math import log2

import polars as pl
import pytest
from browser import browser, visit  # noqa: F401
from companies import registers
from outcomes import ODILE, command, plus
from population import table

import sameas
from sameas import Compare, Explicit, Settings
from sameas.report import plots

HOSTILE = '<img src=x onerror="alert(1)"><a href="x">go</a>'


def drawn(seen) -> int:
    """Scroll past every chart, wait for its marks, and count them."""
    plots = seen.page.locator("div.plot").all()
    for plot in plots:
        plot.scroll_into_view_if_needed()
        plot.locator(".trace path").first.wait_for(state="attached")
    assert (seen.blocked, seen.errors) == ([], [])
    return len(plots)


def test_the_tables_agree_with_the_links_and_the_clusters(one, deduplicated):
    tables, links, outcome = deduplicated.tables, deduplicated.links, deduplicated.run["outcome"]
    assert tables["weights"]["match", "review"].sum().row(0) == (outcome["matches"], outcome["review"])
    heavy = tables["weights"].filter(pl.col("weight") > 40)["match"].sum()
    assert heavy == pytest.approx(links.filter(pl.col("weight") > 40.5, decision="match").height, abs=1)
    sizes = deduplicated.clusters["cluster_id"].unique_counts().value_counts().sort("cluster_id")
    assert tables["cluster_sizes"].filter(pl.col("clusters") > 0)["clusters"].to_list() == sizes["count"].to_list()
    assert tables["columns"].filter(column="dob")["filled"].item() == one.tables[0]["dob"].is_not_null().mean()
    assert tables["convergence"].height == deduplicated.model.parameters["fit"]["iterations"]
    assert tables["blocking"]["new_pairs"].sum() == pytest.approx(
        tables["weights"].drop("weight").to_numpy().sum(), abs=9
    )

    trade = tables["trade_off"]
    assert trade.filter(match_probability=0.9)["expected_false"].item() == outcome["expected_false_matches"]
    assert trade["review"].is_sorted()
    assert trade["expected_missed"].is_sorted(descending=True)


@pytest.mark.parametrize("row", [0, 5, 11])
def test_a_row_of_the_trade_off_is_what_a_rerun_gives(one, deduplicated, row):
    promised = deduplicated.tables["trade_off"].row(row, named=True)
    rates = {name: promised[name] for name in ("false_match_rate", "missed_match_rate")}
    false, missed = re.findall(r"--false-match-rate (\S+) --missed-match-rate ([\d.]+)", deduplicated.report())[row]
    assert [float(false), float(missed)] == list(rates.values())
    outcome = sameas.dedupe(*one.tables, **rates).run["outcome"]
    assert (outcome["review"], outcome["expected_false_matches"]) == (promised["review"], promised["expected_false"])
    unlisted = outcome["expected_matches_not_listed"] + outcome["expected_matches_never_compared"]
    assert unlisted == pytest.approx(promised["expected_missed"], abs=0.11)  # two roundings


def test_most_matches_lie_beyond_the_line_of_their_cut_off():
    sites = registers(300, shared=100, strangers=100, seed=10)
    result = sameas.link(sites.left, sites.right, false_match_rate=0.002)
    line = plots.weights(result.aggregates["weights"])["layout"]["shapes"][-1]["x0"]
    assert (result.links.filter(decision="match")["weight"] >= line).mean() >= 0.75


def test_fields_are_ranked_and_named_by_their_columns(deduplicated):
    fields = deduplicated.tables["fields"]
    ranked = fields["columns"].to_list()
    assert (fields["match"] - fields["non_match"]).is_sorted(descending=True)
    assert ranked.index(["first_name", "last_name"]) < ranked.index(["sex"]) > ranked.index(["dob"])
    assert "birth_date" not in deduplicated.summary(full=True)


def test_like_warnings_are_folded_and_printed_charts_fit_the_paper(deduplicated, visit, tmp_path):  # noqa: F811
    warnings = [f"The field 'f{number}' holds no usable value" for number in range(22)] + ["The fit had not settled"]
    replace(deduplicated, run=deduplicated.run | {"warnings": warnings}).save(tmp_path)
    page = visit((tmp_path / "report.html").as_uri()).page
    assert page.inner_text(".warnings ul").split("\n") == [warnings[0], "21 more like this", warnings[-1]]
    page.evaluate("""() => addEventListener("beforeprint", () => {
        window.widths = [...document.querySelectorAll(".plot .main-svg:first-child")].map((one) => one.clientWidth);
    })""")
    page.pdf(format="A4")
    widths = page.evaluate("widths")
    assert len(widths) == 7 and max(widths) <= (21 - 2 * 2) / 2.54 * 96  # pixels within margins of 2 cm
    page.wait_for_function("document.querySelector('.plot .main-svg')?.clientWidth > 1000")


def test_explain_writes_a_page_in_plain_words(visit, tmp_path):  # noqa: F811
    sites = registers(300, shared=100, strangers=100, seed=10)
    result = sameas.link(sites.left.with_columns(id=HOSTILE + pl.col("id")), sites.right)
    result.save(tmp_path / "out")
    explain = ["explain", str(tmp_path / "out"), *result.links.row(0)[:2], "--html"]
    assert command(*explain, tmp_path / "why.html").returncode == 0
    seen = visit((tmp_path / "why.html").as_uri())
    text = seen.page.inner_text("body")
    assert HOSTILE in text and seen.page.locator("img, a, script").count() == 0 and not seen.errors
    assert "name: start for any two names" in text and "constant" not in text and "less covered" not in text
    assert "speaks for a match" in text and "0" in seen.page.locator(".sameas-scale span").all_text_contents()
    assert "is not the page of an explanation" in command(*explain, tmp_path / "out" / "report.html").stderr


def test_u_is_about_the_share_of_pairs_that_agree(one, deduplicated):
    exact = deduplicated.tables["levels"].filter(comparison="sex", level="exact").row(0, named=True)
    shares = one.tables[0]["sex"].drop_nulls().value_counts(normalize=True)["proportion"]
    assert exact["u"] == pytest.approx((shares**2).sum(), abs=0.03)
    assert exact["weight"] == pytest.approx(log2(exact["m"] / exact["u"]))


def test_a_stated_model_shows_every_compared_pair_and_its_rules(two):
    comparisons = {name: Compare(m=0.99, u=0.001) for name in ("first_name", "last_name", "dob")}
    explicit = Explicit(comparisons=comparisons, blocking=[["town"], ["dob"]], prior=0.001)
    result = sameas.link(*two.tables, settings=Settings(explicit=explicit))
    blocking = result.run["pair_counts"]["blocking"]
    assert result.tables["weights"].drop("weight").to_numpy().sum() == blocking["pairs"]
    assert result.tables["blocking"]["key"].to_list() == ["town", "dob"]


def test_the_report_holds_no_id_value_or_folder(one, tmp_path):
    unknown = [{"first_name": f"Quorn{letter}", "dob": "1966-01-01"} for letter in "abcdefghijklmnopqrstuvwxyz" * 3]
    rows = plus(one.tables[0], [ODILE | {"dob": "1975-02-31"}, *unknown]).with_columns(id="key-" + pl.col("id"))
    (tmp_path / "client-zennor").mkdir()
    rows.write_csv(tmp_path / "client-zennor" / "in.csv")
    result = sameas.dedupe(tmp_path / "client-zennor" / "in.csv")
    truth = rows.select("id", entity=pl.int_range(pl.len()) // 2)
    result.evaluated(sameas.evaluate_result(result, truth)).save(tmp_path / "out")
    secrets = ["1966-01-01", "1975-02-31", "client-zennor"]
    assert all(secret in " ".join(result.summary().split()) for secret in secrets)
    page = re.sub(r"<script>.*?</script>", "", (tmp_path / "out" / "report.html").read_text("utf-8"), flags=re.S)
    assert "of in.csv, one date (78 rows)" in page
    shared = page + (tmp_path / "out" / "report.json").read_text()
    values = rows.select("id", "last_name", "dob", "street", "email").unpivot()["value"].drop_nulls().unique()
    assert [value for value in (*secrets, *values) if value in shared] == []


def test_the_charts_are_drawn_offline_and_evaluate_adds_two(one, deduplicated, visit, tmp_path):  # noqa: F811
    deduplicated.save(tmp_path / "out")
    address = (tmp_path / "out" / "report.html").as_uri()
    seen = visit(address)
    assert drawn(seen) == 7
    assert f"{deduplicated.run['outcome']['matches']:,}" in seen.page.inner_text(".figures")
    seen.page.locator(".annotation-text").nth(1).wait_for(state="attached")
    assert seen.page.locator(".annotation-text").all_text_contents() == ["review cut-off", "match cut-off"]
    # The policy stops a request before the browser would make it.
    with seen.page.expect_console_message(lambda message: "Content Security Policy" in message.text):
        assert seen.page.evaluate("fetch('other.json').then(() => 'sent', () => 'stopped')") == "stopped"

    pl.DataFrame(list(one.person.items()), ["id", "entity"], orient="row").write_csv(tmp_path / "truth.csv")
    before = {file.name: file.read_bytes() for file in (tmp_path / "out").iterdir()}
    assert command("evaluate", "out", "--truth", "truth.csv", cwd=tmp_path).returncode == 0
    changed = {name for name, data in before.items() if (tmp_path / "out" / name).read_bytes() != data}
    assert changed == {"report.html", "report.json", "run.json"}  # which has their checksums
    seen = visit(address)
    assert drawn(seen) == 9
    false = sameas.evaluate_result(deduplicated, tmp_path / "truth.csv").matches.false
    assert f"{false}\nmeasured false" in seen.page.inner_text(".figures")
    assert "expected false" not in seen.page.inner_text(".figures") and "to be false" not in seen.page.inner_text(
        "body"
    )


def test_reports_of_names_alone_and_of_nothing_found_are_drawn(visit, tmp_path):  # noqa: F811
    sites = registers(300, shared=100, strangers=100, seed=10)
    strangers = table([ODILE, {"first_name": "Bo", "last_name": "Tran", "dob": "1990-07-01"}])
    for name, result in {"names": sameas.link(sites.left, sites.right), "nothing": sameas.dedupe(strangers)}.items():
        result.save(tmp_path / name)
        assert drawn(visit((tmp_path / name / "report.html").as_uri())) >= 2


def test_hostile_names_of_columns_and_files_stay_text(one, visit, tmp_path):  # noqa: F811
    path = tmp_path / "<img src=x onerror=alert(1)>.csv"
    ending = "<script>/* plotly */</script>"
    one.tables[0].rename({"town": HOSTILE, "phone": ending}).write_csv(path)
    columns = {name: sameas.Column(role="category", field=name) for name in (HOSTILE, ending)}
    sameas.dedupe(path, settings=Settings(columns=columns)).save(tmp_path / "out")
    seen = visit((tmp_path / "out" / "report.html").as_uri())
    assert drawn(seen) == 7
    assert all(text in seen.page.inner_text("body") for text in (HOSTILE, ending, path.name))
    assert any(HOSTILE[:40] in label for label in seen.page.locator(".ytick text").all_text_contents())
    assert seen.page.locator("img, a").count() == 0


def test_the_sweep_page_is_drawn_by_the_same_script(two, visit, tmp_path):  # noqa: F811
    left, right = (rows.head(200) for rows in two.tables)
    truth = [(a, b) for a in left["id"] for b in right["id"] if two.person[a] == two.person[b]]
    sameas.sweep(left, right, truth=pl.DataFrame(truth, ["left_id", "right_id"], orient="row"), trials=3).save(tmp_path)
    seen = visit((tmp_path / "sweep.html").as_uri())
    seen.page.locator(".plot .colorbar").first.wait_for(state="attached")
    assert seen.blocked == []
