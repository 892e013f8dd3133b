"""A table's key is its id, row numbers are never misapplied, and integer ids come back as integers."""

import pandas as pd
import polars as pl
import pytest
from reviewing import EXAMPLES, answer

import sameas
from sameas import InputError, Settings
from sameas.fields.infer import infer_plan
from sameas.files.tables import read_tables

ENDS = ["left_id", "right_id"]
CUSTOMERS, REGISTER, LIST = (
    pl.read_csv(EXAMPLES / f"{name}.csv", infer_schema=False) for name in ("customers", "register", "watchlist")
)
NUMBERS = pl.col("id").str.slice(1).cast(pl.Int32)
CODES = pl.format("K{}", NUMBERS * 7919 % 100_003 + 100_000)


def keyed(table, name="customer_id", values=CODES):
    return table.select(values.alias(name), pl.exclude("id"))


def plan_of(*tables, **settings):
    plan = infer_plan(read_tables(tables, None), Settings(**settings))
    return [own.id for own in plan.tables], {c.name for field in plan.fields for side in field.columns for c in side}


@pytest.mark.parametrize("rows", [8, 400])
@pytest.mark.parametrize("name", ["customer_id", "Client No.", "CustomerNumber", "rec_id", "uuid", "Kundennummer"])
def test_a_plain_key_is_the_id(name, rows):
    assert plan_of(keyed(CUSTOMERS.head(rows), name)) == ([name], plan_of(CUSTOMERS.head(rows))[1])


@pytest.mark.parametrize(
    "name",
    ["national_id", "passport_no", "registration_number", "business_id", "id_number", "personnummer", "spouse_id"],
)
def test_evidence_is_not_the_id(name):
    assert plan_of(keyed(CUSTOMERS, name))[0] == [None]


def test_a_key_is_filled_unique_and_the_likeliest():
    for values in (pl.when(NUMBERS > 1).then(CODES), (NUMBERS // 2).cast(pl.String)):
        assert plan_of(keyed(CUSTOMERS, values=values))[0] == [None]
    assert plan_of(keyed(CUSTOMERS), id="")[0] == [None]
    assert plan_of(CUSTOMERS.with_columns(customer_id=CODES))[0] == ["id"]
    assert plan_of(keyed(CUSTOMERS, "loan_id"))[0] == ["loan_id"]
    assert plan_of(keyed(CUSTOMERS, "account_id").with_columns(customer_id="x" + pl.col("account_id")))[0] == [
        "customer_id"
    ]


def test_a_key_that_both_tables_share_is_still_compared(tmp_path):
    tables = keyed(CUSTOMERS), keyed(CUSTOMERS).head(200).select("customer_id", "last_name")
    result, numbered = sameas.link(*tables), sameas.link(*tables, id="")
    assert [one["id"] for one in result.run["inputs"]] == ["customer_id"] * 2
    assert "customer_id" in result.run["inputs"][0]["columns"]
    assert result.links["weight"].sort().equals(numbered.links["weight"].sort())
    (tmp_path / "settings.toml").write_text(sameas.inspect(*tables))
    for again in ({"model": result.model}, {"settings": tmp_path / "settings.toml"}):
        assert sameas.link(*tables, **again).links.equals(result.links)
    assert sameas.merge(result)["records"].sum() == CUSTOMERS.height + 200


def test_a_model_with_row_numbers_keeps_them():
    before = sameas.dedupe(keyed(CUSTOMERS), id="")
    assert sameas.dedupe(keyed(CUSTOMERS), model=before.model).links.equals(before.links)
    before = sameas.screen(keyed(CUSTOMERS), LIST, id="")
    assert sameas.screen(keyed(CUSTOMERS), LIST, model=before.model).alerts.equals(before.alerts)


@pytest.mark.parametrize("job", ["link", "dedupe"])
@pytest.mark.parametrize("values", [CODES, 411 - NUMBERS], ids=["codes", "numbers"])
def test_decisions_under_row_numbers_go_on_applying(tmp_path, job, values):
    tables, run = [keyed(CUSTOMERS, values=values), REGISTER][: 1 + (job == "link")], getattr(sameas, job)
    (before := run(*tables, settings=Settings(left=sameas.TableSettings(id="")))).save(tmp_path)
    pairs = before.links.filter(decision="match")[ENDS].head(4).rows()
    answer(tmp_path, [(*pair, "non-match") for pair in pairs])
    key = {str(row): str(own) for row, own in enumerate(tables[0]["customer_id"], 1)}
    denied = {frozenset(key.get(id_, id_) for id_ in pair) for pair in pairs}

    def listed(result):
        return set(map(frozenset, result.links[ENDS].cast(pl.String).rows()))

    result = run(*tables)
    assert denied <= listed(result)
    assert not denied & listed(run(*tables, labels=tmp_path / "decisions.sqlite"))
    for _ in range(2):
        result.save(tmp_path)
        final = sameas.finalise(tmp_path)
        assert listed(result) - listed(final) >= denied
        assert (final.last_decision, final.lapsed) == (8, 0)
    labelled = run(*tables, labels=tmp_path / "decisions.sqlite")
    assert not denied & listed(labelled) and labelled.run["warnings"] == result.run["warnings"]


def test_labels_and_truth_in_row_numbers_are_not_misapplied():
    pairs = pl.DataFrame({"left_id": [1], "right_id": [2], "label": "match"})
    result = sameas.dedupe(table := keyed(CUSTOMERS), labels=pairs)
    assert set(table["customer_id"][:2]) in map(set, result.links.filter(decision="match")[ENDS].rows())
    assert "by row number" in result.summary()
    with pytest.raises(InputError, match='--id ""'):
        sameas.evaluate_result(sameas.link(table, REGISTER), pairs.with_columns(right_id=pl.lit("r1")))
    with pytest.raises(InputError, match='--id ""'):
        sameas.sweep(table, truth=pairs, trials=1)

    backwards = keyed(CUSTOMERS, values=411 - NUMBERS)
    with pytest.raises(InputError, match="could be row numbers"):
        sameas.dedupe(backwards, labels=pairs)
    assert "not for row numbers" in sameas.evaluate_result(sameas.dedupe(backwards), pairs).notes[0]
    for plain in ({"records": backwards, "id": "customer_id"}, {"records": keyed(CUSTOMERS, values=NUMBERS)}):
        assert (1, 2) in sameas.dedupe(**plain, labels=pairs).links[ENDS].rows()


def test_a_screening_takes_both_keys_and_keeps_a_clearance_under_row_numbers(tmp_path):
    ours, listed = keyed(CUSTOMERS, values="x" + pl.col("id")), keyed(LIST, "person_id", pl.col("id"))
    ours = pl.concat([ours, ours.filter(customer_id="xc7").with_columns(customer_id=pl.lit("twin"))])
    sameas.screen(ours, listed, id="", list_id="").save(tmp_path)
    sameas.load_result(tmp_path).decide(7, 2, "non-match", reason="Passport seen", reviewer="ann")
    sameas.screen(ours, listed).save(tmp_path)
    night = sameas.screen(ours.reverse(), listed, since=tmp_path)
    assert night.cleared["customer_id", "list_id", "reviewer"].rows() == [("xc7", "W2", "ann")]
    assert "twin" in night.alerts["customer_id"]


def as_pandas(table):
    return pd.DataFrame(table.to_dict(as_series=False))


@pytest.mark.parametrize(
    ("convert", "dtype"),
    [
        (lambda table: table, pl.Int32),
        (lambda table: table.cast({"id": pl.UInt64}).lazy(), pl.UInt64),
        (lambda table: table.to_arrow(), pl.Int32),
        (as_pandas, pl.Int64),
        (lambda table: as_pandas(table).set_index("id"), pl.Int64),
        (lambda table: as_pandas(table).astype({"id": "UInt16"}), pl.UInt16),
        (lambda table: as_pandas(table).astype({"id": object}), pl.Int64),
        (lambda table: as_pandas(table).astype({"id": "category"}), pl.Int64),
        (lambda table: as_pandas(table).astype({"id": str}), pl.String),
    ],
)
def test_ids_come_back_in_their_own_type(convert, dtype):
    ours = convert(CUSTOMERS.with_columns(id=NUMBERS))
    result = sameas.dedupe(ours)
    merged, joined = sameas.merge(result), sameas.join(result)
    tables = result.links[ENDS], result.clusters, merged["cluster_id", "dob_source"], joined["id", "cluster_id"]
    assert [table.dtypes for table in tables] == [[dtype] * 2] * 4
    linked = sameas.link(ours, REGISTER)
    assert linked.links[ENDS].dtypes == sameas.join(linked)[ENDS].dtypes == [dtype, pl.String]
    assert sameas.screen(ours, LIST).alerts["customer_id", "list_id"].dtypes == [dtype, pl.String]


def test_integer_ids_change_no_table_on_disk_and_serve_wherever_text_does(tmp_path):
    for name, ids in (("text", NUMBERS.cast(pl.String)), ("integers", NUMBERS)):
        (result := sameas.dedupe(CUSTOMERS.with_columns(id=ids))).save(tmp_path / name)
        sameas.merge(result, tmp_path / name / "merged.parquet")
        final = sameas.finalise(tmp_path / name)
    for file in ("links.csv", "clusters.csv", "final_links.csv", "merged.parquet"):
        assert (tmp_path / "text" / file).read_bytes() == (tmp_path / "integers" / file).read_bytes()
    assert sameas.load_result(tmp_path / "integers").links.equals(result.links)
    assert final.clusters.equals(result.clusters)
    pair = result.links.filter(decision="review").row(0)
    assert result.explain(*pair[:2]).probability == result.review_set.explain(*pair[:2]).probability == pair[2]
    assert sameas.evaluate_result(result, result.links).matches.f1 == 1


def test_a_screened_row_with_no_id_keeps_the_ids_as_text():
    ours = CUSTOMERS.with_columns(id=pl.when(NUMBERS != 7).then(NUMBERS))
    alerts = sameas.screen(ours, LIST.with_columns(id=NUMBERS)).alerts
    assert ("row 7", 2) in alerts["customer_id", "list_id"].rows()
