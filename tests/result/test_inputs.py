"""The shapes that input comes in, and settings that override what is inferred."""

import polars as pl
import pytest
from outcomes import ODILE, f1, link_of, matches, plus
from population import table

import sameas


def reading(result, side, column):
    return result.run["inputs"][side]["columns"][column]


@pytest.mark.parametrize("form", ["csv", "parquet", "pandas", "arrow"])
def test_paths_and_tables_of_every_library_agree(two, linked, tmp_path, form):
    def convert(rows, name):
        if form in ("pandas", "arrow"):
            return getattr(rows, f"to_{form}")()
        getattr(rows, f"write_{form}")(path := tmp_path / f"{name}.{form}")
        return path

    assert sameas.link(*map(convert, two.tables, "ab", strict=True)).links.equals(linked.links)


def test_typed_columns_agree_with_their_text(two, linked):
    left, right = two.tables
    typed = right.with_columns(pl.col("dob").str.to_date(), pl.col("postcode").cast(pl.Int64))
    assert sameas.link(left, typed.to_pandas()).links.equals(linked.links)


def test_differently_shaped_tables_are_paired_by_role(two):
    left, right = two.tables
    born = pl.col("dob").str.to_date().dt
    right = right.select(
        "id",
        name=pl.format("{}, {}", pl.col("last_name").str.to_uppercase(), "first_name"),
        birth_day=born.day(),
        birth_month=born.month(),
        birth_year=born.year(),
        gender=pl.col("sex").replace({"F": "female", "M": "male"}),
        address=pl.concat_str("street", "postcode", "town", separator=", ", ignore_nulls=True),
    )
    assert f1(matches(sameas.link(left, right)), two.true_pairs()) > 0.97


def test_stated_roles_override_inference(two, linked):
    result = sameas.link(*two.tables, settings=sameas.Settings(columns={"email": "ignore", "town": "category"}))
    assert reading(linked, 0, "town")["role"] == "place"
    assert reading(result, 0, "town")["role"] == "category"
    assert "email" in result.run["inputs"][1]["ignored"]
    assert result.links["weight"].mean() < linked.links["weight"].mean()


def test_a_stated_date_order_decides_what_agrees():
    left, right = table([ODILE], "a"), table([ODILE | {"dob": "03/12/1975"}], "b")

    def weight(order):
        stated = sameas.TableSettings(columns={"dob": sameas.Column(date_order=order)})
        return link_of(sameas.link(left, right, settings=sameas.Settings(right=stated)), "a0", "b0")["weight"]

    assert weight("month-first") > weight("day-first")


def test_stated_probabilities_move_the_cut_offs(one, deduplicated):
    links = sameas.dedupe(
        *one.tables, settings=sameas.Settings(match_probability=0.9999, review_probability=0.01)
    ).links
    assert ((links["probability"] >= 0.9999) == (links["decision"] == "match")).all()
    assert links.height > deduplicated.links.height


@pytest.mark.parametrize("header", ["age_2020", "age"])
def test_ages_meet_birth_dates(two, header):
    left, right = (rows.drop("phone", "email") for rows in two.tables)
    age = 2020 - pl.col("dob").str.head(4).cast(int) - (pl.col("dob").str.tail(5) > "06-30").cast(int)
    aged, ageless = (
        sameas.link(left, right.with_columns(age.alias(header)).drop("dob")),
        sameas.link(left, right.drop("dob")),
    )
    assert reading(aged, 1, header)["field"] == reading(aged, 0, "dob")["field"]
    assert aged.links["weight"].median() > ageless.links["weight"].median() + 2
    assert f1(matches(aged), two.true_pairs()) > 0.93


@pytest.mark.parametrize(
    ("column", "other"), [("dob", "1961-08-25"), ("phone", "07922 170455"), ("last_name", "Thibodeaux")]
)
def test_any_of_several_values_in_a_cell_may_agree(two, column, other):
    settings = sameas.Settings(columns={column: sameas.Column(separator="|")})
    model = sameas.link(*two.tables, settings=settings).model

    def weight(cell):
        return sameas.link(table([ODILE]), table([ODILE | {column: cell}]), model=model).links["weight"].item()

    assert weight(f"{other}|{ODILE[column]}") == weight(f"{ODILE[column]}|{other}")
    assert weight(f"{other}|{ODILE[column]}") > weight(other) + 5


def test_rows_that_share_an_id_are_one_record_when_declared(two):
    left, right = two.tables
    before = ODILE | {"last_name": "Thibodeaux", "street": "3 Kiln Yard", "phone": "07922 170455", "email": None}
    right = plus(right, [before | {"id": "y"}, ODILE | {"id": "y"}])
    settings = sameas.Settings(right=sameas.TableSettings(several_rows_per_id=True))
    for row in (before, ODILE):
        result = sameas.link(plus(left, [row], "x"), right, settings=settings)
        assert link_of(result, "x0", "y")["decision"] == "match"
    assert result.run["inputs"][1]["records"] == right.height - 1


def test_ids_come_back_exactly_as_given(one, tmp_path):
    odd = ["007", "7", "7.0", "1e3", " padded ", "NA", "null", 'say "hi"', "a,b", "two\nlines", "Ünï", "9" * 25]
    plus(one.tables[0].head(100), [ODILE | {"id": id_} for id_ in odd]).rename({"id": "ID"}).write_csv(
        tmp_path / "in.csv"
    )
    sameas.dedupe(tmp_path / "in.csv").save(tmp_path / "out")
    clusters, links = (
        pl.read_csv(tmp_path / "out" / name, infer_schema=False) for name in ("clusters.csv", "links.csv")
    )
    assert sorted(clusters["id"]) == sorted([*one.tables[0]["id"][:100], *odd])
    assert set(odd) <= {*links["left_id"], *links["right_id"]}


def test_the_id_is_the_named_column_or_else_the_row_number(one):
    rows = one.tables[0].head(50)
    assert set(sameas.dedupe(rows.rename({"id": "ref"}), id="ref").clusters["id"]) == set(rows["id"])
    assert sameas.dedupe(rows.drop("id")).clusters["id"].to_list() == [str(number) for number in range(1, 51)]
