"""Explanations agree with the run that they explain, for every method."""

from dataclasses import replace
from math import fsum, log2
from random import Random

import polars as pl
import pytest
from browser import browser, visit  # noqa: F401
from companies import registers
from outcomes import ODILE, command, plus
from population import table

import sameas
from sameas import Compare, Condition, Explicit, InputError, Settings

STATED = Explicit(
    comparisons={
        "first_name": Compare(levels=["exact", Condition(by="jaro_winkler", at_least=0.88)], frequency=True),
        "last_name": Compare(frequency=True),
        "dob": Compare(),
        "postcode": Compare(),
    },
    blocking=[["dob"], ["last_name", "postcode"]],
    sample_pairs=20_000,
)
RULES = Explicit(match_rules=[["dob", "last_name"], ["email"]])
SITES = registers(400, shared=150, strangers=100, seed=10, columns=("name", "address", "city"))
METHODS = {
    "link": lambda one, two: (two.tables, Settings()),
    "many to many": lambda one, two: (two.tables, Settings(cardinality="many-to-many")),
    "dedupe": lambda one, two: (one.tables, Settings()),
    "row numbers": lambda one, two: ([one.tables[0].drop("id")], Settings()),
    "names": lambda one, two: ([SITES.left, SITES.right], Settings()),
    "names in one table": lambda one, two: ([pl.concat([SITES.left, SITES.right]).select("id", "name")], Settings()),
    "stated": lambda one, two: (two.tables, Settings(explicit=STATED)),
    "classic": lambda one, two: (
        one.tables,
        Settings(explicit=replace(STATED, pairwise=True, u_from="blocking", sample_pairs=Explicit.sample_pairs)),
    ),
    "rules": lambda one, two: (one.tables, Settings(explicit=RULES)),
    "method": lambda one, two: (two.tables, Settings(method="tfidf")),
}


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_result_explains_its_links_as_they_were_decided(method, one, two, tmp_path):
    tables, settings = METHODS[method](one, two)
    (sameas.link if len(tables) == 2 else sameas.dedupe)(*tables, settings=settings).save(tmp_path)
    result = sameas.load_result(tmp_path)
    links = result.links.sort("probability")
    for link in pl.concat([links.head(3), links.sample(3, seed=1)]).to_dicts():
        pair = result.explain(link["right_id"], link["left_id"])
        assert (pair.left_id, pair.right_id, pair.status) == (link["left_id"], link["right_id"], "scored")
        assert (pair.decision, pair.probability) == (link["decision"], link["probability"])
        assert (pair.weight, pair.similarity) == pytest.approx((link["weight"], link.get("similarity")), abs=0.0051)
        assert pair.left_id in pair.summary()
        assert pair.terms[0].level in pair.waterfall()
        if pair.steps and 0.001 < pair.probability < 0.999:
            odds = 2 ** pair.table()["total"][-1]
            assert odds / (1 + odds) == pytest.approx(pair.probability, abs=1e-6)
    # The review set was itemised among all the records, and an explanation is among a few.
    for left, right in result.review_set.pairs.drop_nulls("stratum").sample(6, seed=2)["left_id", "right_id"].rows():
        stored, fresh = result.review_set.explain(left, right), result.explain(left, right)
        assert [term[:-1] for term in stored.terms] == [term[:-1] for term in fresh.terms]
        assert stored.table()["bits"].to_list() == pytest.approx(fresh.table()["bits"].to_list(), abs=1e-4)
        assert (stored.probability, stored.status) == (fresh.probability, fresh.status)
    assert result.summary(full=True).startswith(result.summary())


def test_the_terms_add_up_to_the_weight_as_data_and_as_shown(linked):
    for left, right in linked.links.sample(8, seed=3)["left_id", "right_id"].rows():
        pair = linked.explain(left, right)
        assert fsum(term.bits for term in pair.terms) == pair.weight
        lines = pair.summary().split("\n\n")[1].splitlines()[1:]
        *terms, weight = (round(100 * float(last)) for line in lines if (last := line.split()[-1])[0] in "+-")
        assert sum(terms) == weight


def test_a_stated_model_is_explained_by_its_own_m_and_u():
    comparisons = {"first_name": Compare(m=0.9, u=0.1), "dob": Compare(m=0.8, u=0.2)}
    settings = Settings(explicit=Explicit(comparisons=comparisons, prior=0.25, pairwise=True))
    pair = sameas.dedupe(table([ODILE, ODILE | {"dob": "1980-01-02"}]), settings=settings).explain(0, 1)
    assert [(term.level, term.bits) for term in pair.terms] == [
        ("exact", pytest.approx(log2(9))),
        ("other", pytest.approx(-2)),
    ]
    assert (pair.terms[1].left, pair.terms[1].right) == ("1975-03-12", "1980-01-02")
    assert pair.steps[0].bits == pytest.approx(-log2(3))
    assert (pair.decision, pair.probability) == ("non-match", pytest.approx(3 / 7, abs=1e-6))


def test_a_pair_that_was_never_proposed_has_the_weight_that_it_gets_when_it_is(two, linked):
    random = Random(1)
    pairs = [linked.explain(*(random.choice(rows["id"]) for rows in two.tables)) for _ in range(5)]
    strangers = [pair for pair in pairs if pair.status == "never proposed"]
    labels = pl.DataFrame([{"left_id": one.left_id, "right_id": one.right_id, "label": "match"} for one in strangers])
    forced = sameas.link(*two.tables, model=linked.model, labels=labels)
    assert len(strangers) >= 3
    for pair in strangers:
        assert (pair.decision, pair.probability) == ("non-match", None)
        assert "never proposed" in pair.summary()
        weight = forced.links.filter(left_id=pair.left_id, right_id=pair.right_id)["weight"].item()
        assert pair.weight == pytest.approx(weight, abs=0.0051)
        labelled = forced.explain(pair.left_id, pair.right_id)
        assert (labelled.status, labelled.decision, labelled.steps[-1].name) == ("labelled", "match", "the label")


def test_rivals_twins_and_identical_rows_are_named(two, one):
    left, right = plus(two.tables[0], [ODILE], "x"), plus(two.tables[1], [ODILE, ODILE], "y")
    torn = sameas.link(left, right, cardinality="one-to-one").explain("x0", "y0")
    assert [rival[:2] for rival in torn.rivals] == [("x0", "y1")]
    assert torn.steps[-2].probability > 0.99
    assert torn.probability == pytest.approx(0.5, abs=0.01)

    result = sameas.dedupe(plus(one.tables[0], [ODILE, ODILE, ODILE | {"first_name": "Greta", "email": None}], "x"))
    assert "identical after cleaning" in result.explain("x1", "x0").summary()
    assert result.explain("x1", "x0").decision == "match"
    assert result.explain("x0", "x2").look_alikes[0][0] == "twins"


def test_rules_say_which_conditions_are_met():
    rows = table([ODILE, ODILE | {"last_name": "Tran", "email": None}])
    pair = sameas.dedupe(rows, settings=Settings(explicit=RULES)).explain("0", "1")
    assert [(term.name, term.level) for term in pair.terms] == [
        ("rule 1: dob", "met"),
        ("rule 1: last_name", "not met"),
        ("rule 2: email", "missing"),
    ]
    assert (pair.decision, pair.weight) == ("non-match", None)


def test_rows_that_share_an_id_are_all_shown():
    rows = table([ODILE | {"id": "a"}, ODILE | {"id": "b"}, ODILE | {"id": "a", "last_name": "Tran"}])
    pair = sameas.dedupe(rows, settings=Settings(several_rows_per_id=True)).explain("a", "b")
    assert (pair.terms[0].left, pair.terms[0].right) == ("Odile Vasquenne | Odile Tran", "Odile Vasquenne")


def test_ids_that_make_no_pair_are_refused(two, linked, deduplicated):
    first, second = two.tables[0]["id"][:2]
    with pytest.raises(InputError, match="has the id 'nobody'"):
        linked.explain(first, "nobody")
    with pytest.raises(InputError, match="are both in left"):
        linked.explain(first, second)
    with pytest.raises(InputError, match="two records"):
        deduplicated.explain(first, first)


def test_the_command_explains_from_any_folder_and_finds_a_moved_input(tmp_path):
    (tmp_path / "in.csv").write_bytes(table([ODILE | {"town": "Zénnor"}] * 2).write_csv().encode("cp1252"))
    sameas.dedupe(tmp_path / "in.csv", encoding="cp1252").save(tmp_path / "out")
    assert "Zénnor" in command("explain", ".", "1", "0", cwd=tmp_path / "out").stdout
    (tmp_path / "in.csv").rename(tmp_path / "moved.csv")
    done = command("explain", "out", "0", "1", cwd=tmp_path)
    assert done.returncode == 2
    assert "no longer there" in done.stderr
    assert "Zénnor" in command("explain", "out", "0", "1", "--input", "moved.csv", cwd=tmp_path).stdout


def test_markup_in_a_record_stays_text_in_the_waterfall_and_on_the_terminal(visit, tmp_path):  # noqa: F811
    street = "<img src=x onerror=alert(1)>\x1b[2J"
    pair = sameas.dedupe(table([ODILE | {"street": street}, ODILE])).explain(0, 1)
    assert "\x1b" not in pair.summary()
    (tmp_path / "pair.html").write_text(pair._repr_html_(), encoding="utf-8")
    seen = visit((tmp_path / "pair.html").as_uri())
    assert street[:-4] in seen.page.inner_text("body")
    assert seen.page.locator("img, script").count() == 0
    assert seen.page.locator(".sameas-bar").count() == (pair.table()["bits"] != 0).sum()


def test_records_with_many_aliases_keep_the_weight_of_the_run():
    names = SITES.left["name"].to_list()
    aliases = pl.DataFrame({"name": [Random(seed).sample(names, 8) for seed in range(60)]})
    result = sameas.link(aliases[:30], aliases[30:].with_columns(pl.col("name").list.eval(pl.element().str.slice(1))))
    for left, right, weight in result.review_set.pairs.drop_nulls("stratum")["left_id", "right_id", "weight"][
        -25:
    ].rows():
        assert result.explain(left, right).weight == pytest.approx(weight, abs=0.0051)
