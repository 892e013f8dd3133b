"""The measures, against plain sets of pairs, and the command that prints them."""

from itertools import combinations
from random import Random

import polars as pl
import pytest
from click.testing import CliRunner
from outcomes import clustered, f1, matches

import sameas
from sameas import InputError
from sameas.cli.evaluate import evaluate
from sameas.evaluate.blocking import blocking_recall
from sameas.evaluate.calibration import calibration
from sameas.evaluate.clusters import cluster_metrics
from sameas.evaluate.metrics import PairMetrics, best_cut_off, pair_metrics, precision_recall_curve
from sameas.evaluate.mistakes import worst_errors
from sameas.evaluate.truth import read_truth
from sameas.jobs.evaluation import evaluate_result


def pairs(*rows):
    columns = ["left_id", "right_id", "probability", "decision"]
    return pl.DataFrame(rows, columns[: len(rows[0])], orient="row")


def entities(of, column="entity"):
    return pl.DataFrame({"id": list(of), column: list(of.values())})


def within(of):
    return {frozenset(pair) for pair in combinations(of, 2) if of[pair[0]] == of[pair[1]]}


def compare(found, true):
    return PairMetrics(len(found & true), len(found - true), len(true - found))


@pytest.mark.parametrize("seed", range(5))
def test_every_measure_agrees_with_sets_of_pairs(seed):
    random = Random(seed)
    entity, cluster = ({f"r{n}": random.randrange(6) for n in range(14)} for _ in range(2))
    chance = {
        frozenset(pair): random.choice([0.2, 0.5, 0.9, 1.0])
        for pair in random.sample(list(combinations(entity, 2)), 40)
    }
    rows = [(*random.sample(sorted(pair), 2), p) for pair, p in chance.items()]
    links, true = pairs(*rows, *[(b, a, p) for a, b, p in rows[:5]], ("r1", "r1", 1.0)), within(entity)

    for truth in (entities(entity), read_truth(pairs(*map(sorted, true)), dedupe=True)):
        curve = precision_recall_curve(links, truth)
        for cut, *measures in curve.rows():
            wanted = compare({pair for pair in chance if chance[pair] >= cut}, true)
            assert pair_metrics(links, truth, cut_off=cut) == wanted
            assert measures == pytest.approx(
                [wanted.correct, wanted.false, wanted.missed, wanted.precision, wanted.recall, wanted.f1]
            )
        assert pair_metrics(links, truth, cut_off=best_cut_off(curve)).f1 == pytest.approx(curve["f1"].max())
        assert blocking_recall(links, truth).kept == len(true & set(chance))

        bins = calibration(links, truth, edges=[0, 0.9, 1])
        sure = [pair for pair in chance if chance[pair] >= 0.9]
        assert bins.select("links", "false").row(1) == (len(sure), len(set(sure) - true))
        assert bins["expected_false"].sum() == pytest.approx(sum(1 - p for p in chance.values()))

        for limit in (3, 100):
            errors = worst_errors(links, truth, limit=limit)
            unlisted = set(map(frozenset, errors.filter(error="not listed").select("left_id", "right_id").rows()))
            assert unlisted <= true - set(chance) and len(unlisted) == min(limit, len(true - set(chance)))
            worst = sorted((chance[pair] for pair in set(chance) - true), reverse=True)
            assert errors.filter(error="false match")["probability"].to_list() == worst[:limit]

        found = cluster_metrics(entities(cluster, "cluster_id"), truth)
        assert found.pairwise == compare(within(cluster), true)
        sets = [[{b for b in of if of[b] == of[a]} for of in (cluster, entity)] for a in entity]
        assert found.b_cubed_precision == pytest.approx(sum(len(c & e) / len(c) for c, e in sets) / 14)
        assert found.b_cubed_recall == pytest.approx(sum(len(c & e) / len(e) for c, e in sets) / 14)
        assert found.exact == len({frozenset(c) for c, e in sets if c == e})


def test_a_huge_entity_is_counted_and_not_listed():
    everyone = pl.DataFrame({"id": range(100_000), "entity": 0})
    truth, links = read_truth(everyone), pairs((1, 2, 0.9))
    assert pair_metrics(links, truth) == PairMetrics(1, 0, 4_999_949_999)
    assert cluster_metrics(everyone.rename({"entity": "cluster_id"}), truth).pairwise == PairMetrics(
        4_999_950_000, 0, 0
    )
    assert worst_errors(links, truth, limit=2).height == 2


def test_order_matters_between_tables_and_repeats_do_not():
    truth = read_truth(pairs((1, 2), (1, 2), (3, 3), (4, 5)))
    assert pair_metrics(pairs((1, 2), (3, 3), (3, 3), (5, 4)), truth) == PairMetrics(2, 1, 1)
    assert "repeat" in truth.notes[0]


def test_pairs_within_one_table_are_closed():
    truth = read_truth(pairs(("a", "b"), ("c", "b")), dedupe=True)
    assert pair_metrics(pairs(("c", "a"), ("a", "z")), truth) == PairMetrics(1, 1, 2)
    assert "implies" in truth.notes[0]


def test_entities_of_two_tables_and_records_that_the_truth_does_not_know():
    truth = pl.DataFrame({"id": [1, 2, 1, 2], "table": ["left", "left", "right", "right"], "entity": list("aaab")})
    links = pairs((1, 1, 0.9), (2, 2, 0.9), (9, 1, 0.9))
    assert pair_metrics(links, truth) == PairMetrics(1, 1, 1, unjudged=1)
    assert worst_errors(links, truth).rows() == [("false match", "2", "2", 0.9), ("not listed", "2", "1", None)]


def test_only_matches_count_in_links_and_in_a_truth_made_of_links():
    links = pairs(("a", "x", 0.9, "match"), ("b", "y", 0.6, "review"))
    assert pair_metrics(links, links) == PairMetrics(1, 0, 0)
    assert worst_errors(links, links.drop("decision")).rows() == [("in review", "b", "y", 0.6)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: read_truth(pl.DataFrame({"a": [1]})), "left_id and right_id, or id and entity"),
        (lambda: read_truth(pairs(("a", None), ("b", "c"))), "empty in data row 1"),
        (lambda: read_truth(pairs(("a", "x"), ("b", "y")).with_columns(label=pl.Series([1, 0]))), "every row"),
        (lambda: read_truth(pl.DataFrame({"id": [1, 1], "entity": [1, 2]})), "more than one entity"),
        (lambda: read_truth(entities({"a": 1}), dedupe=False), "which table"),
        (lambda: pair_metrics(pairs(("a", "x")), pairs(("x", "a"))), "exchanged"),
        (lambda: pair_metrics(pairs(("a", "x", 7.0)), pairs(("a", "x"))), "from 0 to 1"),
        (lambda: calibration(pairs(("a", "x")), pairs(("a", "x"))), "no column 'probability'"),
        (lambda: calibration(pairs(("a", "x", 1)), pairs(("a", "x")), edges=[1, 0]), "rising"),
        (lambda: cluster_metrics(entities({"a": 1}, "cluster_id"), entities({"a": 1, "b": 1})), "such as 'b'"),
        (lambda: evaluate_result(pairs(("a", "x")), pairs(("a", "x"))), "must be a Result"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("job", ["link", "dedupe"])
def test_a_result_its_folder_and_the_command_agree(job, one, two, linked, deduplicated, tmp_path):
    sample, result = (two, linked) if job == "link" else (one, deduplicated)
    true, first = sample.true_pairs(), set(sample.tables[0]["id"])
    pairs(*(sorted(pair, key=lambda id_: id_ not in first) for pair in true)).write_csv(tmp_path / "truth.csv")
    found = evaluate_result(result, tmp_path / "truth.csv")
    assert found.matches == compare(matches(result), true)
    if job == "dedupe":
        assert found.clusters.pairwise.f1 == pytest.approx(f1(clustered(result), true))
        unlisted = found.errors.filter(error="not listed").select("left_id", "right_id").rows()
        assert set(map(frozenset, unlisted)) <= true - clustered(result)
    result.save(tmp_path / "out")
    done = CliRunner().invoke(evaluate, [str(tmp_path / "out"), "--truth", str(tmp_path / "truth.csv")])
    assert done.output == found.summary() + "\n"
    assert f"{found.matches.f1:.4f}" in done.output and "Blocking recall:  at least" in done.output
    with pytest.raises(InputError, match="no readable run"):
        evaluate_result(tmp_path, tmp_path / "truth.csv")


def test_a_truth_that_does_not_fit_a_link_is_noted(linked):
    rows = linked.links.select("left_id", "right_id").rows()
    assert "exchanged (1)" in evaluate_result(linked, pairs(*rows[1:], rows[0][::-1])).notes[-1]
    assert "written alike" in evaluate_result(linked, pairs(("007", "008"))).notes[0]


def test_a_result_with_no_links_and_numbered_rows(tmp_path):
    left, right = (
        pl.DataFrame({"name": [n], "born": [b]}) for n, b in (("Ada Quill", "1975-03-12"), ("Bo Tran", "1990-07-01"))
    )
    sameas.link(left, right).save(tmp_path)
    found = evaluate_result(tmp_path, pairs((1, 1)))
    assert (found.matches, found.best_cut_off) == (PairMetrics(0, 0, 1), None)
    assert "not listed" in found.summary()
    assert evaluate_result(tmp_path, pairs((1, 1)).clear()).matches.f1 == 1
    with pytest.raises(InputError, match="numbered from 1"):
        evaluate_result(tmp_path, pairs((0, 1)))
    with pytest.raises(InputError, match="only 1 records"):
        evaluate_result(tmp_path, pairs((1, 1), (2, 1)))
