"""Conditions, match rules and pair counts, against answers worked out by hand or by trying every pair."""

from itertools import combinations, product

import polars as pl
import pytest
from outcomes import clustered, command, matches

import sameas
from sameas import Column, Compare, Condition, Explicit, InputError, Settings


def by_rules(*rules, columns=None, **options):
    return Settings(columns=columns or {}, explicit=Explicit(match_rules=rules, **options))


def test_numbers_that_differ_only_in_sign_are_not_copies():
    rows = pl.DataFrame({"name": ["Ada Quill"] * 5, "sum": ["1.25", "-1.25", "12.5", "125", "1.25"]})
    for role in ("category", "identifier"):
        found = sameas.dedupe(
            rows, settings=by_rules(["name", "sum.number"], columns={"name": "full_name", "sum": role})
        )
        assert matches(found) == {frozenset("15")}


@pytest.mark.parametrize(
    ("role", "part", "condition", "value", "meeting", "failing"),
    [
        ("family_name", "", {}, "Müller", ["MULLER"], ["Miller", None]),
        ("family_name", "", {"by": "soundex"}, "Smith", ["Smyth"], ["Smart"]),
        ("given_name", "", {"by": "metaphone"}, "Philip", ["Filip"], ["Phyllis"]),
        ("family_name", "", {"by": "nysiis"}, "Knight", ["Night"], ["King"]),
        ("family_name", "", {"by": "prefix", "length": 3}, "Hartley", ["Harris"], ["Hadley"]),
        ("family_name", "", {"by": "suffix", "length": 3}, "Hartley", ["Hadley"], ["Harris"]),
        ("given_name", "", {"by": "jaro_winkler", "at_least": 0.96}, "Martha", ["Marhta"], ["Marsha"]),
        ("given_name", "", {"by": "jaro", "at_least": 0.96}, "Martha", ["martha"], ["Marhta"]),
        ("given_name", "", {"by": "levenshtein", "at_most": 1}, "Martha", ["Marsha"], ["Marhta"]),
        ("given_name", "", {"by": "damerau_levenshtein", "at_most": 1}, "Martha", ["Marhta"], ["Maria"]),
        ("given_name", "", {"by": "edit_similarity", "at_least": 0.8}, "Tanya", ["Tonya"], ["Tonia"]),
        ("family_name", "", {"by": "bigram", "at_least": 0.6}, "Massey", ["Massie"], ["Mosley"]),
        ("family_name", "", {"by": "trigram", "at_least": 0.6}, "Massey", ["Masseys"], ["Massie"]),
        ("full_name", "", {}, "Ada Quill", ["QUILL, Ada", "Dr Ada Quill", "Bo Tran|Ada Quill"], ["Ada M Quill"]),
        ("full_name", ".middle", {}, "Ada May Lou Quill", ["Bo May Lou Tran"], ["Ada May Quill", "Ada Quill"]),
        ("organisation_name", "", {}, "Quill Mills Ltd", ["QUILL MILLS LIMITED"], ["Quill Farms Ltd"]),
        ("date", "", {"by": "year"}, "1975-03-12", ["1975", "1975-11-01"], ["1976-03-12"]),
        ("date", "", {"by": "month"}, "1975-03-12", ["1975-03", "1975-03-30"], ["1975", "1976-03-12"]),
        ("date", "", {"by": "month_only"}, "1975-03-12", ["1975-03"], ["1975-03-30", "1975"]),
        ("date", "", {"by": "year_only"}, "1975-03-12", ["1975"], ["1975-03", "1976"]),
        ("date", "", {"by": "compatible"}, "1975-03-12", ["1975", "1975-03", "1975-03-12"], ["1975-04", "1975-03-13"]),
        ("date", "", {"by": "days_apart", "at_most": 2}, "1975-03-01", ["1975-02-27"], ["1975-02-26", "1975-03"]),
        ("date", "", {"by": "months_apart", "at_most": 1}, "1975-01-31", ["1974-12"], ["1975-03-01", "1975"]),
        ("date", "", {"by": "years_apart", "at_most": 1}, "1975-01-31", ["1976"], ["1977-01-31"]),
        ("age", "", {"by": "difference", "at_most": 2}, "40", ["38", "42"], ["43"]),
        ("category", ".number", {"by": "difference", "at_most": 0.1}, "1.2", ["1.3", "1.10"], ["-1.25", "120", "x"]),
        ("category", ".number", {"by": "relative_difference", "at_most": 0.1}, "100", ["90", "111"], ["89", "112"]),
    ],
)
def test_a_condition_holds_for_just_these_values(role, part, condition, value, meeting, failing):
    left = pl.DataFrame({"id": ["a"], "town": ["Zennor"], "v": [value]})
    others = [*meeting, *failing]
    right = pl.DataFrame({"id": [f"b{n}" for n in range(len(others))], "town": "Zennor", "v": others})
    columns = {"town": "place", "v": Column(role=role, field="thing", separator="|")}
    settings = by_rules(["town", Condition(on=f"thing{part}" if part else "v", **condition)], columns=columns)
    found = sameas.link(left, right, settings=settings).links["right_id"].to_list()
    assert found == [f"b{n}" for n in range(len(meeting))]


def _passing(sample, *rules):
    rows = [table.to_dicts() for table in sample.tables]
    pairs = product(*rows) if len(rows) == 2 else combinations(rows[0], 2)
    return {
        frozenset((a["id"], b["id"]))
        for a, b in pairs
        if any(all(a[name] is not None and a[name] == b[name] for name in rule) for rule in rules)
    }


@pytest.mark.parametrize("which", ["one", "two"])
def test_rules_find_and_count_what_trying_every_pair_does(which, request):
    sample, rules = request.getfixturevalue(which), (["postcode", "sex"], ["postcode", "phone"], ["email"])
    sample = type(sample)(tuple(table.head(400) for table in sample.tables), sample.person)
    job = sameas.link if which == "two" else sameas.dedupe
    result, expected = job(*sample.tables, settings=by_rules(*rules)), _passing(sample, *rules)
    assert matches(result) == expected
    assert result.links.height == len(expected)
    counts = result.run["pair_counts"]
    assert [rule["pairs"] for rule in counts["match_rules"]["rules"]] == [len(_passing(sample, r)) for r in rules]
    assert counts["match_rules"]["pairs"] == len(expected)
    assert counts["match_rules"]["reduction_ratio"] == pytest.approx(1 - len(expected) / counts["all_pairs"])


def test_records_that_share_several_keys_are_paired_once():
    towns = pl.DataFrame({"id": ["a", "b", "c", "d"], "town": ["Ely|Rye", "Rye|Ely|Wye", "Wye", "Hay"]})
    columns = {"town": Column(role="place", separator="|")}
    result = sameas.dedupe(towns, settings=by_rules(["town"], columns=columns))
    assert result.links.select("left_id", "right_id").rows() == [("a", "b"), ("b", "c")]
    assert result.run["pair_counts"]["match_rules"]["pairs"] == 2
    assert clustered(result) == set(map(frozenset, combinations("abc", 2)))


def test_identical_rows_match_only_if_a_rule_holds():
    rows = pl.DataFrame({"town": ["Ely", "Ely", "Rye", "Rye"], "sex": ["F", "F", None, None]})
    result = sameas.dedupe(rows, settings=by_rules(["town", "sex"], columns={"town": "place", "sex": "sex"}))
    assert matches(result) == clustered(result) == {frozenset("12")}


def test_the_links_of_rules_serve_as_truth(two, linked, tmp_path):
    ruled = sameas.link(*two.tables, settings=by_rules(["first_name", "last_name", "dob"]))
    ruled.save(tmp_path / "rules")
    assert ruled.links["weight"].null_count() == ruled.links.height > 300
    assert sameas.metrics.pair_metrics(linked.links, tmp_path / "rules" / "links.csv").recall > 0.98
    assert sameas.link(*two.tables, model=tmp_path / "rules").links.equals(ruled.links)


def test_a_rule_that_explodes_is_refused_by_its_key(two):
    commonest = two.tables[0].join(two.tables[1], "town")["town"].mode()[0].lower()
    explicit = Explicit(comparisons={"dob": Compare()}, blocking=[["email"], ["town"]], most_pairs=1000)
    with pytest.raises(InputError, match=f"the rule town of blocking gives .* town = '{commonest}'"):
        sameas.link(*two.tables, settings=Settings(explicit=explicit))


def test_inspect_counts_pairs_and_prints_settings_that_load(two, tmp_path):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for table, path in zip(two.tables, paths, strict=True):
        table.write_csv(path)
    stated = tmp_path / "stated.toml"
    stated.write_text('[explicit]\nmost_pairs = 9999\nblocking = [["email"], ["sex"]]\n[explicit.comparisons.dob]\n')
    done = command("inspect", *paths, "--settings", stated)
    assert f"#   email: {len(_passing(two, ['email'])):,} pairs" in done.stdout
    assert "reduction ratio 0.5" in done.stdout
    assert done.stdout.count("REFUSED") == 1
    (tmp_path / "printed.toml").write_text(done.stdout)
    assert sameas.load_settings(tmp_path / "printed.toml").explicit == sameas.load_settings(stated).explicit


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("emial", "Did you mean 'email'"),
        (Condition(on="town", by="year"), "compares dates"),
        (Condition(on="dob", by="soundex"), "codes letters"),
        (Condition(on="postcode", by="difference", at_most=1), "postcode.number"),
        ("phone", "which is ignored"),
    ],
)
def test_a_condition_that_cannot_apply_is_refused(two, condition, message):
    with pytest.raises(InputError, match=message):
        sameas.link(*two.tables, settings=by_rules(["sex", condition], columns={"phone": "ignore"}))
