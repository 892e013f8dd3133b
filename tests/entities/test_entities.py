"""Several sources resolved into entities: the first run, what works on its result, lookups and diff."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from itertools import combinations
from random import Random

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from companies import companies, rewrite
from population import table
from sources import customers, groups, lay_out

import sameas
from sameas.cli.main import cli
from sameas.entities.addresses import choose_pattern, split_address

ADA = {"first_name": "Adaline", "last_name": "Quillfeather", "dob": "1975-03-12", "street": "9 Zither Way"}


@pytest.fixture(scope="module")
def rows():
    return customers(600, 1)


@pytest.fixture(scope="module")
def resolved(rows):
    return sameas.resolve(lay_out(rows))


@pytest.fixture(scope="module")
def folder(resolved, tmp_path_factory):
    resolved.save(path := tmp_path_factory.mktemp("entities") / "monday")
    return path


@pytest.fixture(scope="module")
def store(folder):
    return sameas.Entities(folder)


def pairs(sets):
    return {pair for members in sets for pair in combinations(sorted(members), 2)}


def f1(found, true):
    return 2 * len(found & true) / (len(found) + len(true))


def command(*words):
    done = CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def test_sources_with_different_layouts_give_the_true_entities(rows, resolved):
    assert sorted(resolved.entities.select("source", "id").rows()) == sorted(rows.select("source", "id").rows())
    assert f1(pairs(groups(resolved.entities)), pairs(groups(rows, "entity"))) > 0.96
    read = {own["layout"]["name"]: own["columns"] for own in resolved.run["sources"]}
    assert (read["cards"]["birth_date"]["date_order"], read["loans"]["born"]["date_order"]) == (
        "month-first",
        "day-first",
    )
    assert (
        read["cards"]["billing_address (town)"]["field"]
        == read["loans"]["city"]["field"]
        == read["crm"]["town"]["field"]
    )


def test_entities_are_what_the_matches_connect(resolved):
    sets = {record: {record} for members in groups(resolved.entities) for record in members}
    for a, b in resolved.links.filter(decision="match").select("left_id", "right_id").rows():
        joined = sets[a] | sets[b]
        sets |= dict.fromkeys(joined, joined)
    assert set(map(frozenset, sets.values())) == set(groups(resolved.entities))
    assert any(sets[a] != sets[b] for a, b, *_ in resolved.links.filter(decision="review").rows())


def test_the_order_of_sources_and_rows_changes_no_id(rows, resolved):
    shuffled = dict(reversed(lay_out(rows.sample(fraction=1, shuffle=True, seed=1)).items()))
    assert groups(sameas.resolve(shuffled).entities) == groups(resolved.entities)


def test_a_source_without_duplicates_keeps_its_records_apart(rows, resolved):
    def most_of_cards(result):
        return result.entities.filter(source="cards")["entity_id"].unique_counts().max()

    apart = sameas.resolve(lay_out(rows), no_duplicates=["cards"])
    assert most_of_cards(apart) == 1 < most_of_cards(resolved)
    within = apart.links.filter(pl.all_horizontal(pl.col("left_id", "right_id").str.starts_with("cards:")))
    assert within.height > 20
    assert set(within["decision"]) == {"review"}


def test_whether_a_source_holds_duplicates_is_inferred_unless_it_is_stated():
    sources = lay_out(customers(1200, 2))
    assert [own["duplicates"] for own in sameas.resolve(sources).run["sources"]] == [True, False, True]
    stated = sameas.Settings(sources={"crm": sameas.SourceSettings(duplicates=True)})
    assert all(own["duplicates"] for own in sameas.resolve(sources, settings=stated).run["sources"])


def test_people_and_companies_are_resolved_together(rows):
    firms, sources = companies(300, 3), lay_out(rows)
    ours = table(firms, "f", ("name",)).rename({"name": "company_name"})
    theirs = table([rewrite(firm, Random(at)) for at, firm in enumerate(firms)], "f", ("name",)).rename(
        {"name": "borrower"}
    )
    number = pl.format("{}-7", pl.int_range(pl.len()) * 7919 + 1_000_000)
    sources["crm"] = pl.concat([sources["crm"], ours.with_columns(business_id=number)], how="diagonal")
    sources["loans"] = pl.concat([sources["loans"], theirs.with_columns(business_id=number)], how="diagonal")
    true = pairs(groups(rows, "entity")) | {(f"crm:{id_}", f"loans:{id_}") for id_ in ours["id"]}
    assert f1(pairs(groups(sameas.resolve(sources).entities)), true) > 0.96


def test_names_alone_are_resolved_followed_and_looked_up(tmp_path):
    names = table(companies(300, 4), "", ("name",))
    first = sameas.resolve({"a": names[:200], "b": names[100:250]}, no_duplicates=["a", "b"])
    first.save(tmp_path)
    assert len(pairs(groups(first.entities))) == 100
    second = sameas.resolve({"b": names[100:]}, since=tmp_path)
    assert groups(first.entities).items() <= groups(second.entities).items()
    (found,) = sameas.Entities(tmp_path).find({"name": names["name"][0].upper()})
    assert found.entity_id == first.entities["entity_id"][0]


def test_a_column_of_sexes_is_read_by_its_own_letters(rows):
    sources = lay_out(rows)
    sources["loans"] = sources["loans"].with_columns(
        sex=rows.filter(source="loans")["sex"].replace({"M": "H", "F": "M"})
    )
    result = sameas.resolve(sources)
    across = result.links.filter(pl.col("left_id").str.starts_with("crm"), pl.col("right_id").str.starts_with("loans"))
    levels = [
        term.level for a, b, *_ in across.head(8).rows() for term in result.explain(a, b).terms if term.name == "sex"
    ]
    assert levels.count("exact") > 4 > 3 * levels.count("different")


@pytest.mark.parametrize(
    "form",
    [
        "{street}, {code} {town}",
        "{street} {code} {town}",
        "{street}, {town}, OH {code}",
        "{street}, {code} {town}, USA",
    ],
)
def test_a_whole_address_is_split_in_the_way_that_finds_the_other_sources_towns(form):
    parts = [
        {"street": "12 Elm St Apt 4", "code": "44708", "town": "New Canton"},
        {"street": "Oak 7", "code": "60074", "town": "Åby"},
    ]
    whole, known = pl.Series("a", [form.format(**one) for one in parts]), pl.DataFrame(parts)
    pattern = choose_pattern(whole, [known["town"]], [known["code"]])
    assert split_address(whole, pattern).rows() == known.rows()
    assert choose_pattern(known["street"], [known["town"]], [known["code"]]) is None


def test_the_tools_of_a_deduplication_work_on_the_result(rows, resolved, folder, tmp_path):
    a, b, *_ = resolved.links.filter(decision="match").row(0)
    assert "match" in command("explain", folder, a, b)
    evaluation = sameas.evaluate_result(folder, rows.select("source", "id", "entity"))
    assert evaluation.clusters.pairwise.f1 == pytest.approx(
        f1(pairs(groups(resolved.entities)), pairs(groups(rows, "entity")))
    )
    assert sameas.export_review(folder, tmp_path / "review.xlsx") == resolved.run["outcome"]["review"]
    joined, merged = sameas.join(folder), sameas.merge(folder)
    assert dict(joined.select("id", "entity_id").rows()) == {
        one: id_ for own, id_ in groups(resolved.entities).items() for one in own
    }
    assert dict(merged.select("entity_id", "records").rows()) == {
        id_: len(own) for own, id_ in groups(resolved.entities).items()
    }
    loaded = sameas.load_result(folder)
    assert loaded.entities.equals(resolved.entities)
    assert loaded.questions(3).height == 3
    assert not any(name in loaded.report() for name in rows["last_name"].drop_nulls().unique() if len(name) > 7)


def test_a_lookup_finds_a_new_record_of_a_customer_and_nothing_for_a_stranger(rows, tmp_path):
    held = rows.gather_every(8)
    first = sameas.resolve(lay_out(rows.join(held, ["source", "id"], "anti")))
    first.save(tmp_path)
    store, right = (
        sameas.Entities(tmp_path),
        set(first.entities.join(rows, ["source", "id"]).select("entity", "entity_id").rows()),
    )
    known, strangers = [], []
    for source, records in lay_out(held).items():
        found = store.lookup(records, source=source).join(held.filter(source=source), "id")
        for entity, entity_id in found.select("entity", "entity_id").rows():
            is_known = entity in {one for one, _ in right}
            (known if is_known else strangers).append((entity, entity_id) in right if is_known else entity_id is None)
    assert np.mean(known) > 0.93
    assert np.mean(strangers) > 0.93
    assert len(strangers) > 15
    assert store.find(ADA, source="crm") == store.find({"first_name": None}) == []


def test_one_record_gets_what_it_gets_in_a_table_on_any_thread(rows, store):
    records = lay_out(rows)["cards"].head(4)
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda record: store.find(record, source="cards")[0], records.to_dicts()))
    together = store.lookup(records)
    assert [one.entity_id for one in alone] == together["entity_id"].to_list()
    assert [one.probability for one in alone] == pytest.approx(together["probability"].to_list(), abs=1e-4)


def test_the_reasons_of_a_lookup_are_those_of_the_run(rows, resolved, folder, tmp_path):
    record = lay_out(rows)["loans"].drop_nulls().row(0, named=True) | {"id": "new", "address": "9 Zither Way"}
    best = sameas.Entities(folder).find(record, source="loans")[0]
    later = sameas.resolve({"loans": pl.concat([lay_out(rows)["loans"], pl.DataFrame([record])])}, since=folder)
    terms = later.explain("loans:new", best.record).terms
    assert {term.name: term.bits for term in best.reasons} == pytest.approx(
        {t.name: t.bits for t in terms if t.level != "missing"}
    )
    assert later.entities.filter(source="loans", id="new")["entity_id"].item() == best.entity_id


def test_without_a_source_keys_are_known_by_column_role_or_header(rows, resolved, store):
    row = rows.filter(source="crm").drop_nulls().row(0, named=True)
    name, own = f"{row['first_name']} {row['last_name']}", resolved.entities.filter(source="crm", id=row["id"])
    for record in (
        {"borrower": name, "dob": row["dob"], "zip": row["postcode"]},
        {"full_name": name, "date": row["dob"]},
        {"Forename": row["first_name"], "Surname": row["last_name"], "Date of birth": row["dob"]},
    ):
        found = store.find(record)[0]
        assert found.entity_id == own["entity_id"].item()
        assert {"given name", "family name", "birth_date"} <= {
            term.name for term in found.reasons if term.level == "exact"
        }


def test_a_record_may_hold_any_python_values_that_have_a_text(rows, store):
    record = lay_out(rows)["crm"].drop_nulls().row(0, named=True)
    expected = store.find(record)[0].entity_id
    typed = {"dob": date.fromisoformat(record["dob"]), "postcode": float(record["postcode"])}
    for values in (typed, {"phone": [record["phone"], 7]}, {"phone": 10**40}, {"phone": float("nan")}):
        assert store.find(record | values)[0].entity_id == expected
    with pytest.raises(sameas.InputError, match="not valid Unicode"):
        store.find(record | {"last_name": "\udce9"})
    with pytest.raises(sameas.InputError, match="there is no source"):
        store.find(record, source=["crm"])


def test_the_commands_write_entities_and_lookups_as_text(rows, tmp_path):
    sources = lay_out(rows.head(300).with_columns(pl.col("id").replace("1", "=1+1")))
    for name, own in sources.items():
        own.write_csv(tmp_path / f"{name}.csv")
    assert "Entities:" in command("resolve", *sorted(tmp_path.glob("*.csv")), "--out", tmp_path / "out")
    assert (tmp_path / "out/entities.csv").read_text().startswith("source,id,entity_id\ncards,'=1+1,E")
    command("lookup", tmp_path / "out", tmp_path / "loans.csv", "--out", tmp_path / "found.csv")
    found, entities = (pl.read_csv(tmp_path / name, infer_schema=False) for name in ("found.csv", "out/entities.csv"))
    assert (found["entity_id"] == entities.filter(source="loans")["entity_id"]).fill_null(False).mean() > 0.95
    with pytest.raises(sameas.InputError, match="would change an input"):
        sameas.lookup(tmp_path / "out", tmp_path / "loans.csv", tmp_path / "crm.csv", overwrite=True)


def test_diff_shows_pairs_entities_weights_and_drift(rows, resolved, folder, tmp_path):
    same = sameas.diff(folder, resolved)
    assert same.pairs.height == same.entities.height == same.weights.height == same.columns.height == 0
    sources = lay_out(rows)
    sources["crm"] = sources["crm"].with_columns(
        pl.col("last_name").str.to_uppercase(), email=pl.when(pl.int_range(pl.len()) % 2 == 0).then("email")
    )
    sources["loans"] = sources["loans"].with_columns(pl.col("phone").shuffle(1))[10:]
    (later := sameas.resolve(sources)).save(tmp_path / "later")
    found = sameas.diff(folder, tmp_path / "later")
    before, after = (
        set(own.links.filter(decision="match").select("left_id", "right_id").rows()) for own in (resolved, later)
    )
    assert {row[:3] for row in found.pairs.rows()} == {
        (*pair, "lost" if pair in before else "gained") for pair in before ^ after
    }
    old, new = groups(resolved.entities), groups(later.entities)
    assert set(found.entities.filter(change="lost")["entity"]) == {old[own] for own in old.keys() - new.keys()}
    assert "phone" in found.weights["comparison"]
    assert {row[:2] for row in found.columns.rows()} == {("crm", "email"), ("crm", "last_name")}
    assert "drifted: 2" in command("diff", folder, tmp_path / "later", "--pairs", tmp_path / "pairs.csv")
    assert pl.read_csv(tmp_path / "pairs.csv").height == len(before ^ after)


def test_diff_takes_links_and_refuses_two_jobs(linked, deduplicated):
    assert sameas.diff(linked, linked).pairs.is_empty()
    with pytest.raises(sameas.InputError, match="different jobs, link and dedupe"):
        sameas.diff(linked, deduplicated)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s, f: sameas.resolve(s["crm"]), "must be paths, or tables by name"),
        (lambda s, f: sameas.resolve({"a:b": s["crm"]}), "without a colon"),
        (lambda s, f: sameas.resolve(["x/crm.csv", "y/crm.csv.gz"]), "two sources are called 'crm'"),
        (lambda s, f: sameas.resolve(s, refit=True), "needs an earlier run"),
        (lambda s, f: sameas.resolve(s, no_duplicates=["cmr"]), "the source 'cmr', and there is none"),
        (lambda s, f: sameas.resolve(s | {"crm": s["crm"].clear()}), "has no rows"),
        (lambda s, f: sameas.resolve(s | {"crm": pl.concat([s["crm"]] * 2)}), "crm: the id '1' .* is repeated"),
        (lambda s, f: sameas.resolve(s, settings=sameas.Settings(method="tfidf")), "does not read the setting method"),
        (lambda s, f: sameas.resolve({"new": s["crm"]}, since=f), "knows no source 'new'"),
        (lambda s, f: sameas.resolve({"crm": s["crm"].drop("dob")}, since=f), "crm has no column 'dob'"),
        (lambda s, f: sameas.resolve(s, since=f, no_duplicates=["cards"]), "not those that the model was fitted with"),
        (lambda s, f: sameas.resolve(s, since=f / "none"), "does not hold a whole result"),
        (lambda s, f: sameas.Entities(f).find(ADA, source="bank"), "no source 'bank'"),
        (lambda s, f: sameas.Entities(f).find(ADA, source="loans"), "'first_name', which is no column of loans"),
        (lambda s, f: sameas.Entities(f).find({"shoe": "44"}), "'shoe', which is no column of a source"),
        (lambda s, f: sameas.Entities(f).find("Ada"), "must be a dict"),
        (lambda s, f: sameas.Entities(f).current("E0"), "no entity has ever had"),
    ],
)
def test_bad_input_gets_a_clear_error(rows, folder, call, message):
    with pytest.raises(sameas.InputError, match=message):
        call(lay_out(rows), folder)


def test_a_damaged_or_newer_folder_is_refused(folder, deduplicated, tmp_path):
    deduplicated.save(tmp_path / "dedupe")
    with pytest.raises(sameas.InputError, match="result of a dedupe"):
        sameas.Entities(tmp_path / "dedupe")
    copy = shutil.copytree(folder, tmp_path / "copy")
    np.save(copy / "store_index.npy", np.array([10**6], np.uint64))
    with pytest.raises(sameas.InputError, match="not the index of these records"):
        sameas.Entities(copy)
    run = json.loads((copy / "run.json").read_text())
    (copy / "run.json").write_text(json.dumps(run | {"store": run["store"] | {"format": 99}}))
    with pytest.raises(sameas.InputError, match="format version 99"):
        sameas.Entities(copy)
