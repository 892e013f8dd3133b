"""The deterministic methods as a user meets them, and as a source of candidates."""

import json
import random
import tomllib
from dataclasses import replace
from typing import get_args

import numpy as np
import polars as pl
import pytest
from outcomes import LINK_COLUMNS, command
from rapidfuzz.distance import JaroWinkler, Levenshtein

import sameas
from sameas import Column, Embedding, InputError, Settings
from sameas.fields.records import prepare
from sameas.jobs.embedding import embedding_candidates
from sameas.jobs.reading import read_and_plan
from sameas.methods.embedding import matching
from sameas.methods.embedding.sieve import make_sieve
from sameas.result import matches
from sameas.runtime.pairs import unpack_pairs
from sameas.settings.embedding import Comparator
from sameas.settings.toml import dump_settings, settings_from_dict
from sameas.strings.pairs import MEASURES, compare_at
from sameas.strings.texts import pack

METHODS = ["tfidf", "word2vec"]
ROLES = {"name": "text", "street": "address", "city": "place", "country": "country"}
HEADER = ["id", *ROLES]
OURS = pl.DataFrame(
    [
        ("a1", "Nordea Bank Oyj", "Satamakatu 5", "Helsinki", "Finland"),
        ("a2", "Koskisen Saha Oy", "Tehdastie 2", "Lahti", "Finland"),
        ("a3", "Virta & Ranta Ky", "Puistotie 9", "Oulu", "Finland"),
        ("a4", "n/a", "Kuja 1", "Salo", "Sweden"),
        ("a5", "Aalto Mylly Oy", "Myllytie 1", "Salo", "Finland"),
    ],
    HEADER,
    orient="row",
)
THEIRS = pl.DataFrame(
    [
        ("b1", "AB BANK NORDEA", "Hamngatan 10", "Helsinki", "Finland"),
        ("b2", "Koskinen Saha", "Tehdastie 2", "Lahti", "Finland"),
        ("b3", "Ranta ja Virta", "Puistotie 9", "Kemi", "Finland"),
        ("b4", "N/A", "Kuja 1", "Salo", "Sweden"),
        ("b5", "Aalto-Mylly", "Myllytie 1", "Salo", "Norway"),
    ],
    HEADER,
    orient="row",
)


def link(left=OURS, right=THEIRS, method="tfidf", **options):
    roles = {name: role for name, role in ROLES.items() if name in left.columns}
    return sameas.link(left, right, method=method, settings=Settings(columns=roles, embedding=Embedding(**options)))


def dedupe(names, **options):
    settings = Settings(columns={"name": Column(role="text", separator="|")}, embedding=Embedding(**options))
    return sameas.dedupe(pl.DataFrame({"name": names}), method="tfidf", settings=settings)


def pairs(result):
    return result.links.select("left_id", "right_id").rows()


@pytest.mark.parametrize("method", METHODS)
def test_by_default_equal_words_match_with_probability_one_and_no_weight(method):
    result = link(method=method)
    assert result.links.columns == [*LINK_COLUMNS, "similarity"]
    assert result.links.rows() == [(f"a{n}", f"b{n}", 1.0, None, "match", 1.0) for n in (1, 3, 5)]
    assert result.model is None
    assert "1 of the records have no entity string" in result.summary()


@pytest.mark.parametrize(
    ("comparator", "oracle"),
    [("jaro_winkler", JaroWinkler.similarity), ("edit_similarity", Levenshtein.normalized_similarity)],
)
def test_a_distance_lets_a_misspelling_reach_the_comparator(comparator, oracle):
    similarity = oracle("koskisen saha", "koskinen saha")
    found = link(distance_threshold=2, comparator=comparator).links
    assert found.filter(left_id="a2").select("right_id", "similarity").rows() == [("b2", round(similarity, 6))]
    assert ("a2", "b2") not in pairs(
        link(distance_threshold=2, comparator=comparator, similarity_threshold=similarity + 0.001)
    )


def test_the_comparator_removes_what_a_short_vector_confuses():
    assert len(pairs(link(vector_length=1, similarity_threshold=0))) == 16
    assert pairs(link(vector_length=1)) == [(f"a{n}", f"b{n}") for n in (1, 2, 3, 5)]


@pytest.mark.parametrize(("switch", "lost"), [("use_address", 1), ("use_city", 3), ("use_country", 5)])
def test_each_switch_adds_its_column_to_the_string(switch, lost):
    assert pairs(link(**{switch: True})) == [(f"a{n}", f"b{n}") for n in (1, 3, 5) if n != lost]


def test_columns_and_stop_words_can_be_chosen():
    assert pairs(link(columns=["street"])) == [(f"a{n}", f"b{n}") for n in (2, 3, 4, 5)]
    assert pairs(link(stop_words=["oy"])) == [("a5", "b5")]


def test_a_name_in_parts_meets_a_whole_name():
    parts = pl.DataFrame({"first_name": ["Ada", "Bo", None], "last_name": ["Quill", "Tran", "Okafor"]})
    whole = pl.DataFrame({"name": ["TRAN, Bo", "Okafor", "Ada Smith"]})
    assert pairs(sameas.link(parts, whole, method="tfidf")) == [("2", "1"), ("3", "2")]


def test_aliases_chain_into_clusters_and_a_pair_is_listed_once():
    result = dedupe(["Aalto Oy|Koski Oy", "Koski|Aalto|Aalto Ab", "Ranta", "Puu|Koski", "Puu Ky", None, ""])
    assert pairs(result) == [("1", "2"), ("1", "4"), ("2", "4"), ("4", "5")]
    assert result.clusters.filter(cluster_id="1")["id"].to_list() == ["1", "2", "4", "5"]


def test_a_crowd_of_equal_names_is_held_together_by_few_links():
    result = dedupe(["Aalto Oy"] * 3000 + ["Koski"])
    assert result.links.height == 2999
    assert result.run["outcome"]["largest_cluster"] == 3000


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("distance", [0, 1])
def test_tables_without_names_give_no_links(method, distance):
    blank = THEIRS.with_columns(name=pl.lit("?"))
    for left in (OURS, blank):
        assert link(left, blank, method, columns=["name"], distance_threshold=distance).links.height == 0


@pytest.mark.parametrize(("method", "distance"), [("tfidf", 3), ("word2vec", 0.1)])
def test_neither_the_order_of_rows_nor_the_threads_change_the_links(two, method, distance):
    settings = Settings(method=method, embedding=Embedding(distance_threshold=distance, bucket_length=0.5))
    first = sameas.link(*two.tables, settings=settings, threads=1).links
    again = sameas.link(*(rows.reverse() for rows in two.tables), settings=settings, threads=3).links
    assert first.equals(again)
    assert first["similarity"].min() < 1


@pytest.mark.parametrize("module", [matching, matches])
def test_too_many_pairs_are_refused_with_advice(monkeypatch, module):
    monkeypatch.setattr(module, "MOST_PAIRS", 10)
    with pytest.raises(InputError, match="raise similarity_threshold"):
        link(vector_length=1, similarity_threshold=0)


@pytest.mark.parametrize("comparator", get_args(Comparator))
@pytest.mark.parametrize("letters", ["ab", "abcdefghijklmnopqrst 12š"])
def test_the_sieve_keeps_every_pair_that_reaches_the_threshold(comparator, letters):
    draw = random.Random(1)
    words = ["".join(draw.choices(letters, k=size)) for size in [*range(1, 30), 63, 64, 65, 90] * 4]
    texts = pack(pl.Series([*words, *(w[:2] + w[3:] for w in words), *(w[len(w) // 2 :] + w[:3] for w in words)]))
    left, right = np.indices((3 * len(words),) * 2, np.int32).reshape(2, -1)
    measure, q = MEASURES[comparator]
    similarities = compare_at(measure, texts, left, right, q)
    for least in (0, 0.5, 0.7, 0.75, 0.8, 0.9, 1):
        a, b = make_sieve(texts).hopeful(left, right, comparator, least - 1e-6)
        assert (similarities[a * 3 * len(words) + b] >= least).sum() == (similarities >= least).sum()
    assert len(a) < len(left) / 4


def test_the_sieve_changes_no_link(two, monkeypatch):
    settings = Settings(method="tfidf", embedding=Embedding(vector_length=5, distance_threshold=1))
    found = []
    for least in (1, 1 << 30):
        monkeypatch.setattr(matching, "SIEVED_FROM", least)
        found.append(sameas.link(*(rows.head(500) for rows in two.tables), settings=settings).links)
    assert found[0].equals(found[1])
    assert found[0]["similarity"].min() < 0.81


def test_a_search_stops_as_soon_as_it_is_sure_to_find_too_much():
    steady, doomed = matching._Forecast(20_000), matching._Forecast(20_000)
    for _ in range(100):
        steady.add(searched=0.01, matches=matching.MOST_PAIRS // 100)
    with pytest.raises(matching.TooManyPairsError):
        doomed.add(searched=0.01, matches=matching.MOST_PAIRS // 10)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "tf-idf"}, "Did you mean 'tfidf'"),
        ({"method": "tfidf", "model": "absent"}, "a saved model applies only"),
        ({"method": "tfidf", "cardinality": "one-to-one"}, "cardinality applies only"),
        ({"method": "tfidf", "settings": Settings(match_probability=0.99)}, "match_probability applies only"),
        ({"method": "tfidf", "settings": Settings(embedding=Embedding(candidates="tfidf"))}, "candidates applies"),
        ({"method": "tfidf", "settings": Settings(embedding=Embedding(sub_words=True))}, "false for tfidf"),
        ({"method": "word2vec", "settings": Settings(embedding=Embedding(vector_length=10**6))}, "at most 1,000"),
        ({"settings": Settings(embedding=Embedding(distance_threshold=1))}, "not used by this run"),
        ({"method": "tfidf", "settings": Settings(embedding=Embedding(columns=["nmae"]))}, "Did you mean 'name'"),
        ({"method": "tfidf", "settings": Settings(embedding=Embedding(use_city=True))}, 'the role "place"'),
    ],
)
def test_what_does_not_apply_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        sameas.link(OURS.select("name"), THEIRS.select("name"), **options)


@pytest.mark.parametrize(
    "stated",
    [
        "vector_length = 0",
        "vector_length = 1e6",
        "bucket_length = 0",
        "hash_tables = true",
        "similarity_threshold = 80",
        "distance_threshold = nan",
        "use_city = 1",
        'columns = "name"',
        "columns = []",
        "stop_words = [1]",
        'comparator = "cosine"',
        "seed = -1",
        'candidates = "lsh"',
    ],
)
def test_a_bad_setting_is_named(stated):
    with pytest.raises(InputError, match=f"in embedding, {stated.split()[0]} is"):
        settings_from_dict({"embedding": tomllib.loads(stated)})


def test_settings_survive_toml():
    options = Embedding(vector_length=5, bucket_length=0.5, use_city=True, columns=['a "b"'], stop_words=[], seed=3)
    settings = Settings(method="word2vec", embedding=options)
    assert settings_from_dict(tomllib.loads(dump_settings(settings))) == settings


def test_the_command_replaces_a_probabilistic_result(tmp_path, linked):
    linked.save(tmp_path / "out")
    OURS.write_csv(tmp_path / "a.csv")
    THEIRS.write_csv(tmp_path / "b.csv")
    done = command("link", "a.csv", "b.csv", "--method", "tfidf", "--out", "out", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert not list((tmp_path / "out").glob("model*"))
    assert (tmp_path / "out" / "links.csv").read_text().splitlines()[1] == "a1,b1,1,,match,1"
    assert json.loads((tmp_path / "out" / "run.json").read_text())["method"]["vector_length"] == 5_000_000

    (tmp_path / "truth.csv").write_text("left_id,right_id\na1,b1\na2,b2\na3,b3\na5,b5\n")
    assert "1.0000  0.7500" in command("evaluate", "out", "--truth", "truth.csv", cwd=tmp_path).stdout
    assert sameas.evaluate_result(link(), tmp_path / "truth.csv").matches.recall == 0.75


@pytest.mark.parametrize("sample", ["one", "two"])
def test_candidates_are_the_methods_links_as_pairs_of_distinct_records(request, sample):
    frames, options = request.getfixturevalue(sample).tables, Embedding(distance_threshold=3)
    tables, plan = read_and_plan(frames, Settings(), None, None)
    records = prepare(tables, plan)
    assert len(embedding_candidates(tables, plan, Settings(), records)) == 0

    found = embedding_candidates(tables, plan, Settings(embedding=replace(options, candidates="tfidf")), records)
    job = sameas.link if len(frames) == 2 else sameas.dedupe
    record = dict(zip(pl.concat(records.ids), records.record_of.tolist(), strict=True))
    links = pairs(job(*frames, method="tfidf", settings=Settings(embedding=options)))
    expected = {tuple(sorted((record[a], record[b]))) for a, b in links if record[a] != record[b]}
    assert list(zip(*unpack_pairs(found), strict=True)) == sorted(expected) != []
