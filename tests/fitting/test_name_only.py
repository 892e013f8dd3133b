"""Tables in which a name is all that identifies a record."""

from random import Random

import polars as pl
import pytest
from companies import coined, companies, listing, names, registers, rewrite
from outcomes import LINK_COLUMNS, clustered, f1, matches, saved_bytes
from population import mistype, people, table

import sameas

LOCATED = ("name", "address", "city", "country")


def listed(result: sameas.Result) -> set[frozenset[str]]:
    likely = result.links.filter(pl.col("probability") >= 0.5)
    return set(map(frozenset, likely.select("left_id", "right_id").rows()))


def warned(result: sameas.Result, words: str) -> bool:
    return any(words in warning for warning in result.run["warnings"])


@pytest.fixture(scope="module")
def located():
    return registers(1200, shared=400, strangers=400, seed=10, columns=LOCATED)


@pytest.fixture(scope="module")
def by_name(located):
    return sameas.link(located.left.select("id", "name"), located.right.select("id", "name"))


def test_names_alone_link(located, by_name):
    assert f1(listed(by_name), located.truth) > 0.9
    assert not warned(by_name, "not calibrated")


def test_the_false_links_expected_are_about_those_found(located, by_name):
    expected, found = (1 - by_name.links["probability"]).sum(), len(listed(by_name) - located.truth)
    assert expected / 3 - 3 <= found <= 3 * expected + 3
    assert len(matches(by_name) - located.truth) <= 0.05 * len(matches(by_name))


def test_address_city_and_country_help(located, by_name):
    result = sameas.link(located.left, located.right)
    assert len(listed(result) ^ located.truth) < len(listed(by_name) ^ located.truth) / 2


@pytest.mark.parametrize("spoil", ["shuffled", "missing", "mostly missing", "constant"])
def test_a_useless_address_does_no_harm(located, by_name, spoil):
    place = pl.col(LOCATED[1:])
    spoiled = {
        "shuffled": place.shuffle(seed=11),
        "missing": pl.when(False).then(place),
        "mostly missing": pl.when(pl.int_range(pl.len()) % 20 == 0).then(place),
        "constant": place.first(),
    }[spoil]
    result = sameas.link(located.left, located.right.with_columns(spoiled))
    assert f1(listed(result), located.truth) > f1(listed(by_name), located.truth) - 0.02


@pytest.mark.parametrize(
    "spelling", [str, str.upper, lambda name: name.rsplit(" ", 1)[0]], ids=["same", "upper", "bare"]
)
def test_duplicates_in_the_reference_table_do_not_spoil_the_decoys(located, spelling):
    left = located.left.select("id", "name")
    again = names(map(spelling, left["name"]), "again")
    found = listed(sameas.link(pl.concat([left, again]), located.right.select("id", "name")))
    assert f1({frozenset(id_.replace("again", "a") for id_ in pair) for pair in found}, located.truth) > 0.88


def test_tables_with_no_overlap_get_no_links():
    apart = registers(1000, shared=0, strangers=600, seed=12)
    result = sameas.link(apart.left, apart.right)
    assert warned(result, "not to overlap")
    assert result.links.height <= 6  # a few strangers lose the one word that set them apart


def test_a_small_reference_table_matches_equal_names_and_leaves_the_rest_for_review():
    few = [company["name"] for company in companies(80, seed=13)]
    result = sameas.link(names(few, "a"), names([few[0].upper(), few[1][:4] + few[1][5:]], "b"))
    assert warned(result, "not calibrated")
    assert result.links.select("left_id", "right_id", "decision").rows() == [
        ("a0", "b0", "match"),
        ("a1", "b1", "review"),
    ]


def test_a_one_column_dedupe_matches_equal_names_and_leaves_the_rest_for_review():
    everyone = [company["name"] for company in companies(300, seed=14)]
    result = sameas.dedupe(names([*everyone, everyone[0].upper(), everyone[1][:4] + everyone[1][5:]], "r"))
    assert warned(result, "not calibrated")
    assert matches(result) == {frozenset(("r0", "r300"))}
    assert frozenset(("r1", "r301")) in listed(result)


def test_companies_with_addresses_are_deduplicated():
    everyone, random = companies(500, seed=15), Random(15)
    rows = listing([*everyone, *(rewrite(company, random) for company in everyone[:150])], "r", LOCATED)
    assert f1(clustered(sameas.dedupe(rows)), {frozenset((f"r{n}", f"r{n + 500}")) for n in range(150)}) > 0.95


def test_free_text_links_despite_lost_words_and_typos():
    random = Random(16)
    vocabulary = [coined(random, 2).lower() for _ in range(400)]
    titles = [random.sample(vocabulary, 7) for _ in range(500)]
    retold = [[mistype(title[0], random), *title[1:-1]] for title in titles[:100] + titles[400:]]
    left, right = (
        names(map(" ".join, some), prefix).rename({"name": "title"})
        for some, prefix in ((titles[:400], "a"), (retold, "b"))
    )
    assert f1(matches(sameas.link(left, right)), {frozenset((f"a{n}", f"b{n}")) for n in range(100)}) > 0.97


@pytest.mark.parametrize("cardinality", ["one-to-one", "many-to-one", "one-to-many", "many-to-many"])
def test_a_table_linked_to_itself_matches_each_row_to_itself(cardinality):
    rows = listing(companies(300, seed=17), "a")
    links = sameas.link(rows, rows, cardinality=cardinality).links.filter(decision="match")
    assert links["left_id"].to_list() == links["right_id"].to_list()
    assert links.height == 300


@pytest.mark.parametrize("role", ["organisation_name", "full_name", "text"])
@pytest.mark.parametrize("values", [[], [None, " "], ["n/a", "unknown"], ["...", "?!", ","]], ids=str)
def test_rows_without_a_name_link_to_nothing(role, values):
    settings, known = sameas.Settings(columns={"name": role}), ["Vela Tools", "Ada Quill"]
    result = sameas.link(names([*values, *known], "a"), names([*values, "Vela Tools"], "b"), settings=settings)
    assert result.links.columns == LINK_COLUMNS
    assert result.links.select("left_id", "right_id").rows() == [(f"a{len(values)}", f"b{len(values)}")]
    assert sameas.dedupe(names([*values, *values, *known], "r"), settings=settings).links.is_empty()


@pytest.fixture(params=["link", "dedupe"], scope="module")
def job(request):
    """A function, its tables and their result."""
    left, right, _ = registers(400, shared=150, strangers=100, seed=18, columns=LOCATED)
    if request.param == "link":
        return sameas.link, (left, right), sameas.link(left, right, threads=1)
    rows = pl.concat([left, right]).drop("address")
    return sameas.dedupe, (rows,), sameas.dedupe(rows, threads=1)


def test_the_number_of_threads_changes_nothing(job, tmp_path):
    run, tables, result = job
    assert saved_bytes(run(*tables, threads=8), tmp_path / "b") == saved_bytes(result, tmp_path / "a")


def test_the_order_of_rows_changes_nothing(job, tmp_path):
    run, tables, result = job
    shuffled = [rows.sample(fraction=1, shuffle=True, seed=19) for rows in tables]
    assert saved_bytes(run(*shuffled), tmp_path / "b") == saved_bytes(result, tmp_path / "a")


def test_a_saved_model_reproduces_its_run(job, tmp_path):
    run, tables, result = job
    first = saved_bytes(result, tmp_path / "a")
    assert saved_bytes(run(*tables, model=tmp_path / "a"), tmp_path / "b") == first


def test_a_saved_model_links_companies_it_has_not_seen(by_name):
    fresh = registers(150, shared=60, strangers=40, seed=20)
    result = sameas.link(fresh.left, fresh.right, model=by_name.model)
    assert f1(listed(result), fresh.truth) > 0.9
    assert result.model.parameters == by_name.model.parameters


def test_rows_with_one_common_name_are_less_surely_one_person_than_rows_with_a_rare_one():
    everyone = sorted({f"{person['first_name']} {person['last_name']}" for person in people(600, seed=21)})
    rows = names(["John", "John", "Odile Vasquenne", "Odile Vasquenne", *everyone], "r")
    result = sameas.dedupe(rows)
    assert frozenset(("r0", "r1")) not in listed(result) | clustered(result)
    assert frozenset(("r2", "r3")) in matches(result)


def test_few_namesakes_in_two_tables_of_different_people_are_matches():
    everyone = people(4000, seed=22, sizes=(1,))
    left, right = (table(some, "", ("first_name", "last_name")) for some in (everyone[:2000], everyone[2000:]))
    namesakes = left.join(right, on=["first_name", "last_name"]).height
    assert namesakes > 100
    assert sameas.link(left, right).links.filter(decision="match").height < namesakes / 5


def test_people_in_both_tables_link_by_name_among_namesakes():
    rows = table(people(2000, seed=23, sizes=(1,)), "", ("first_name", "last_name"))
    links = sameas.link(rows, rows.head(500)).links.filter(decision="match")
    assert (links["left_id"] == links["right_id"]).mean() > 0.99
    assert links.height > 400


def test_rare_names_of_one_word_link_and_cluster():
    random, settings = Random(24), sameas.Settings(columns={"name": "full_name"})
    words = list(dict.fromkeys(coined(random, 4) for _ in range(900)))
    result = sameas.link(names(words[:600], "a"), names(words[:30] + words[600:], "b"), settings=settings)
    assert matches(result) == {frozenset((f"a{n}", f"b{n}")) for n in range(30)}
    assert frozenset(("r0", "r1")) in clustered(sameas.dedupe(names([words[0], *words], "r"), settings=settings))


def test_a_name_and_a_town_are_enough_for_the_main_model(one):
    result = sameas.dedupe(one.tables[0].select("id", "first_name", "last_name", "town"))
    assert result.model.levels().filter(comparison="family name").height > 0
    assert f1(clustered(result), one.true_pairs()) > 0.85
