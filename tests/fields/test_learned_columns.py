"""Headers only propose. The rows decide which columns meet, and what they are compared as."""

import re
import tomllib
from random import Random

import polars as pl
import pytest
from companies import coined
from outcomes import clustered, f1, matches, probable
from polars.testing import assert_frame_equal
from population import Sample, people, table
from things import REGIONS, advertise, mills, one_list, products, slip, survey, two_lists, without_headers

import sameas
from sameas.settings.options import Column, Settings, TableSettings


def columns(*tables, side="left", **options):
    inferred = tomllib.loads(sameas.inspect(*tables, **options))
    return (inferred[side] if len(tables) > 1 else inferred)["columns"]


def meetings(left, right):
    """The pairs of headers that are compared with each other."""
    ours, theirs = (columns(left, right, side=side) for side in ("left", "right"))
    return {
        (one, other)
        for one, reading in ours.items()
        for other, theirs_ in theirs.items()
        if isinstance(reading, dict) and isinstance(theirs_, dict) and reading["field"] == theirs_["field"]
    }


def changed(sample, left=lambda rows: rows, right=lambda rows: rows):
    return Sample((left(sample.tables[0]), right(sample.tables[1])), sample.person)


@pytest.fixture(scope="module")
def surveys():
    return two_lists(mills(1200, seed=1), survey, seed=2)


@pytest.fixture(scope="module")
def coded(surveys):
    """One table spells its regions out, and ends every name with the same words."""
    return changed(
        surveys,
        lambda rows: rows.select("id", "name", "region"),
        lambda rows: rows.select("id", name=pl.col("name") + " Listed Site", area=pl.col("region").replace(REGIONS)),
    )


def test_headers_that_mislead_give_way_to_the_rows(surveys):
    sample = changed(
        surveys,
        lambda rows: rows.rename({"name": "company"}),
        lambda rows: rows.rename({"name": "site", "owner": "company"}),
    )
    assert {("company", "site"), ("owner", "company")} <= meetings(*sample.tables)
    assert f1(matches(sameas.link(*sample.tables)), sample.true_pairs()) > 0.98
    assert "rows that are clearly alike agree on it and 'site'" in sameas.inspect(*sample.tables)


def test_a_link_needs_no_headers(surveys):
    sample = without_headers(surveys)
    assert f1(matches(sameas.link(*sample.tables)), sample.true_pairs()) > 0.98


def test_a_stated_field_outranks_the_rows(surveys):
    own = (
        TableSettings(columns={"name": Column(field="label")}),
        TableSettings(columns={"owner": Column(field="label")}),
    )
    settings = Settings(left=own[0], right=own[1])
    assert columns(*surveys.tables, settings=settings)["name"]["field"] == "label"
    assert columns(*surveys.tables, settings=settings, side="right")["owner"]["field"] == "label"


def test_tables_with_nothing_in_common_keep_what_their_headers_propose(surveys):
    strangers = table(mills(600, seed=9), "b", surveys.tables[0].columns[1:]).rename({"region": "area"})
    left = surveys.tables[0].with_columns(pl.col("region").replace(REGIONS))
    assert meetings(left, strangers) >= {("name", "name"), ("owner", "owner")}
    assert not re.search("recode|stop_words", sameas.inspect(left, strangers))


def test_amounts_and_coordinates_are_recognised_without_headers(surveys):
    left, right = without_headers(surveys).tables
    roles = [column["role"] for name, column in sorted(columns(left, right).items())]
    assert roles[3:] == ["number", "latitude", "longitude"]


def test_codes_are_paired_with_the_names_that_they_stand_for(coded):
    ours, theirs = columns(*coded.tables)["region"], columns(*coded.tables, side="right")["area"]
    assert ours["field"] == theirs["field"]
    pairs = {frozenset(pair) for pair in (ours.get("recode") or theirs["recode"]).items()}
    assert pairs == {frozenset((code.lower(), name.lower())) for code, name in REGIONS.items()}


def test_codes_that_predict_nothing_are_not_paired(coded):
    sample = changed(coded, right=lambda rows: rows.with_columns(pl.col("area").shuffle(seed=1)))
    assert columns(*sample.tables)["region"] == "ignore"


def test_a_recoding_tells_namesakes_apart(coded):
    with_it = sameas.link(*coded.tables)
    without = sameas.link(coded.tables[0].drop("region"), coded.tables[1])
    assert f1(probable(with_it), coded.true_pairs()) > f1(probable(without), coded.true_pairs()) + 0.1
    assert "recoded" in with_it.summary()


def test_words_that_only_one_table_writes_are_stop_words(coded):
    assert sorted(columns(*coded.tables, side="right")["name"]["stop_words"]) == ["listed", "site"]
    assert "stop_words" not in columns(*coded.tables)["name"]


def test_a_word_that_the_other_table_abbreviates_is_no_stop_word(surveys):
    def name(rows, word):
        return rows.select("id", company=pl.col("name") + f" {word}")

    sample = changed(surveys, lambda rows: name(rows, "Hydroelectric"), lambda rows: name(rows, "Hyel"))
    assert "stop_words" not in sameas.inspect(*sample.tables)


def test_a_word_that_marks_rows_with_no_partner_is_no_stop_word(surveys):
    left, right = (rows.select("id", company="name") for rows in surveys.tables)
    others = pl.DataFrame({"company": [f"{coined(Random(at))} Dormant" for at in range(200)]})
    right = pl.concat([right, others.with_row_index("id").cast(pl.String)])
    assert "stop_words" not in sameas.inspect(left, right)


def test_names_without_spaces_lose_the_form_that_one_table_adds():
    random, letters = Random(1), [chr(code) for code in range(0x5000, 0x5200)]
    firms = [{"name": "".join(random.choices(letters, k=4))} for _ in range(600)]
    sample = two_lists(
        firms, lambda row, random: {"name": random.choice(["{}有限会社", "有限会社{}"]).format(row["name"])}, 2
    )
    assert columns(*sample.tables, side="right")["name"]["stop_words"] == ["有限会社"]
    assert f1(matches(sameas.link(*sample.tables)), sample.true_pairs()) > 0.99


@pytest.mark.parametrize("name", ["coded", "surveys"])
def test_what_inspect_prints_and_what_a_model_saves_give_the_same_links(request, tmp_path, name):
    tables = request.getfixturevalue(name).tables
    first = sameas.link(*tables)
    first.save(tmp_path / "out")
    (tmp_path / "settings.toml").write_text(sameas.inspect(*tables), encoding="utf-8")
    assert_frame_equal(sameas.link(*tables, settings=tmp_path / "settings.toml").links, first.links)
    assert_frame_equal(sameas.link(*tables, model=tmp_path / "out").links, first.links)
    left, right, _, weight, _ = first.links.row(0)
    assert sameas.load_result(tmp_path / "out").explain(left, right).weight == pytest.approx(weight, abs=0.01)


def test_a_report_shows_no_stop_word_or_code(coded):
    assert not re.search("listed site|lowmarch|saltings", sameas.link(*coded.tables).report().lower())


def test_stated_stop_words_and_codes_win(coded):
    own = {"name": Column(stop_words=[]), "area": Column(field="at", recode={"Lowmarch": "ND"})}
    settings = Settings(left=TableSettings(columns={"region": Column(field="at")}), right=TableSettings(columns=own))
    inferred = columns(*coded.tables, side="right", settings=settings)
    assert "stop_words" not in inferred["name"]
    assert inferred["area"]["recode"] == {"Lowmarch": "ND"}


@pytest.mark.parametrize(
    "given",
    [{"stop_words": "mill"}, {"stop_words": [" "]}, {"stop_words": [1]}, {"recode": ["a"]}, {"recode": {"a": 1}}],
)
def test_stop_words_and_codes_must_be_texts(given):
    with pytest.raises(sameas.InputError, match=next(iter(given))):
        Column(**given)


def test_a_stop_word_is_no_regular_expression():
    rows = pl.DataFrame({"company": ["Vela (old) Marine", "Vela Marine", "Korva .* Foods", "Tindal Timber"]})
    result = sameas.dedupe(rows, settings=Settings(columns={"company": Column(stop_words=["(old)", ".*"])}))
    assert clustered(result) == {frozenset("12")}


def test_names_of_things_are_not_taken_for_people():
    random = Random(1)
    names = [f"{random.choice(['John', 'Mary', *[coined(random)] * 6])} {coined(random)} Airstrip" for _ in range(300)]
    rows = pl.DataFrame({"name": names, "phone": [f"0731 {at:06}" for at in range(300)]})
    assert columns(rows)["name"]["role"] == "organisation_name"


def test_a_common_particle_does_not_make_people_things():
    random = Random(1)
    rows = pl.DataFrame({"name": [f"{coined(random)} bin {coined(random)}" for _ in range(300)]})
    assert columns(rows)["name"]["role"] == "full_name"


def test_the_name_of_a_group_is_not_the_records_own():
    random = Random(1)
    wards = [f"{coined(random)} {random.choice(['North', 'South'])}" for _ in range(40)]
    rows = pl.DataFrame(
        {"ward_name": random.choice(wards), "nominee": f"{coined(random)} {coined(random)}", "sex": random.choice("MF")}
        for _ in range(600)
    )
    inferred = columns(rows)
    assert (inferred["nominee"]["role"], inferred["nominee"]["field"]) == ("full_name", "name")
    assert inferred["ward_name"]["field"] != "name"


def test_a_list_of_co_workers_is_a_set_and_not_the_family_name():
    everyone, random = people(400, seed=1), Random(1)
    surnames = [one["last_name"] for one in everyone]
    rows = table(everyone, columns=["first_name", "last_name", "dob"]).with_columns(
        team=pl.Series(["|".join([own, *random.sample(surnames, 3)]) for own in surnames])
    )
    inferred = columns(rows)
    assert (inferred["team"]["role"], inferred["team"]["field"]) == ("description", "team")


def test_products_are_told_apart_by_their_model_codes():
    sample = two_lists(products(1000, seed=1), advertise, seed=2)
    assert [column["role"] for column in columns(*sample.tables).values()] == ["description", "number"]
    assert f1(probable(sameas.link(*sample.tables)), sample.true_pairs()) > 0.97


@pytest.mark.parametrize(("words", "kept"), [(10, 0.95), (14, 0.75)])
def test_one_column_of_text_finds_its_own_cut_off(words, kept):
    """Duplicates share nearly all their words in one table. In the other, they share fewer than siblings do there."""
    random = Random(words)
    vocabulary, texts = [coined(random).lower() for _ in range(3000)], []
    for _ in range(250):
        common = random.sample(vocabulary, words // 2 if kept > 0.9 else 1)
        texts += [{"text": " ".join(common + random.sample(vocabulary, words - len(common)))} for _ in range(2)]

    def retell(row, random):
        return {"text": " ".join(slip(word, random, 0.05) for word in row["text"].split() if random.random() < kept)}

    sample = one_list(texts, retell, seed=2)
    result = sameas.dedupe(*sample.tables)
    assert f1(clustered(result), sample.true_pairs()) > 0.95
    assert "not calibrated" in " ".join(result.run["warnings"])
    assert result.links["probability"].max() <= 0.99


@pytest.mark.parametrize("rows", [0, 1, 2, 5])
def test_tiny_tables_of_every_new_kind_are_linked_and_deduplicated(surveys, rows):
    roles = {"name": "description", "output": "number", "lat": "latitude", "lon": "longitude"}
    some = surveys.tables[0].head(rows).select("id", *roles)
    assert (
        sameas.link(some, some, settings=Settings(columns=roles))
        .links.filter(pl.col("left_id") != pl.col("right_id"), decision="match")
        .is_empty()
    )
    assert sameas.dedupe(some, settings=Settings(columns=roles)).clusters.height == rows
    assert sameas.dedupe(some["id", "name"], settings=Settings(columns={"name": "description"})).clusters.height == rows


def test_a_saved_models_parameters_hold_no_stop_word_or_code(coded, tmp_path):
    sameas.link(*coded.tables).save(tmp_path / "out")
    assert not re.search("listed|lowmarch|saltings", (tmp_path / "out" / "model.json").read_text().lower())


@pytest.mark.parametrize("known", [True, False])
def test_the_text_of_a_payment_does_not_replace_its_payer(known):
    random = Random(1)
    words = [coined(random, 2).lower() for _ in range(400)]
    payers = [
        {"payer_name": f"{one['first_name']} {one['last_name']}" if known else f"{coined(random)} {coined(random)}"}
        | {"dob": one["dob"]}
        for one in people(200, seed=1)
    ]
    sample = one_list(payers, lambda row, random: row | {"purpose": " ".join(random.sample(words, 3))}, 2, (5, 10, 20))
    assert columns(*sample.tables)["payer_name"]["field"] == "name"
    assert f1(clustered(sameas.dedupe(*sample.tables)), sample.true_pairs()) > 0.97


def test_a_title_does_not_make_people_things():
    random = Random(1)
    rows = pl.DataFrame(
        {"name": f"{random.choice(['Herr', 'Frau'])} {coined(random)} {coined(random)}", "phone": f"0731 {at:06}"}
        for at in range(300)
    )
    assert columns(rows)["name"]["role"] == "full_name"


@pytest.mark.parametrize("arrange", [one_list, two_lists])
def test_a_number_that_is_about_the_row_is_ignored_and_one_about_the_record_is_kept(arrange):
    random = Random(1)
    firms = [{"name": f"{coined(random)} Ltd", "size": f"{random.lognormvariate(5, 2):.2f}"} for _ in range(900)]

    def bill(row, random):
        size = float(row["size"]) * random.gauss(1, 0.05)
        return row | {"size": f"{size:.2f}", "balance": f"{random.lognormvariate(6, 1):.2f}"}

    inferred = columns(*arrange([bill(firm, random) for firm in firms], bill, 2).tables)
    assert (inferred["balance"], inferred["size"]["role"]) == ("ignore", "number")


@pytest.mark.parametrize("degrees", [0.2, 1.5])
def test_positions_in_one_town_or_region_tell_the_shops_of_a_chain_apart(degrees):
    random = Random(1)
    chains = [f"{coined(random)} Cafe" for _ in range(40)]

    def locate(shop, random):
        return shop | {axis: f"{float(shop[axis]) + random.gauss(0, 0.0002):.5f}" for axis in ("lat", "lon")}

    shops = [
        {"name": random.choice(chains), "lat": 50 + random.uniform(0, degrees), "lon": 8 + random.uniform(0, degrees)}
        for _ in range(600)
    ]
    sample = two_lists([locate(shop, random) for shop in shops], locate, 2)
    assert f1(probable(sameas.link(*sample.tables)), sample.true_pairs()) > 0.95


def test_texts_that_cannot_reach_the_review_cut_off_are_not_clustered():
    texts = pl.DataFrame({"title": [advertise(one, Random(at))["title"] for at in (1, 2) for one in products(200, 1)]})
    settings = Settings(columns={"title": "description"})
    assert sameas.dedupe(texts, settings=settings).links["probability"].min() < 0.9
    stern = Settings(columns={"title": "description"}, review_probability=0.9)
    assert (sameas.dedupe(texts, settings=stern).links["probability"] >= 0.9).all()


def test_double_surnames_beside_a_given_name_need_no_header():
    random = Random(1)
    surnames = [coined(random) for _ in range(80)]
    rows = pl.DataFrame(
        {"pax": " ".join(random.sample(surnames, random.choice([1, 2]))), "pbx": one["first_name"]}
        for one in people(400, seed=1)
    )
    assert [column["role"] for column in columns(rows).values()] in (
        ["family_name", "given_name"],
        ["given_name", "family_name"],
    )
