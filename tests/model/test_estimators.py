"""Every estimator recovers known parameters from simulated pairs."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from sameas import InputError
from sameas.model.estimators import Estimate, closed_form, from_labels, three_class_em, two_class_em

M = {"name": [0.05, 0.15, 0.8], "born": [0.1, 0.9], "town": [0.2, 0.1, 0.7], "phone": [0.3, 0.7], "job": [0.25, 0.75]}
U = {
    "name": [0.93, 0.05, 0.02],
    "born": [0.95, 0.05],
    "town": [0.7, 0.2, 0.1],
    "phone": [0.98, 0.02],
    "job": [0.8, 0.2],
}

# Herzog, Scheuren and Winkler (2010), Table 2: the probability of agreement in each class, and the pooled u.
CENSUS = ("last", "first", "house", "street", "phone", "age", "sex")
PERSONS, HOUSEMATES, STRANGERS, POOLED = (
    dict(zip(CENSUS, values, strict=True))
    for values in (
        (0.96, 0.96, 0.97, 0.98, 0.72, 0.88, 0.98),
        (0.92, 0.02, 0.97, 0.99, 0.64, 0.14, 0.45),
        (0.07, 0.01, 0.04, 0.47, 0.01, 0.07, 0.49),
        (0.25, 0.01, 0.23, 0.58, 0.14, 0.08, 0.49),
    )
)
SHARES = (0.0846, 0.1958, 0.7196)


def draw(levels, count, seed, missing=0.0):
    rng = np.random.default_rng(seed)
    columns = {}
    for field, chances in levels.items():
        chances = [1 - chances, chances] if isinstance(chances, float) else chances
        columns[field] = np.where(rng.random(count) < missing, -1, rng.choice(len(chances), count, p=chances))
    return pl.DataFrame(columns)


def counted(*classes):
    pairs = pl.concat(classes)
    return pairs.group_by(pairs.columns).len("count")


def mixed(missing=0.0):
    return counted(draw(M, 20_000, 1, missing), draw(U, 180_000, 2, missing))


def assert_levels(found, wanted, within=0.015):
    for field, levels in found.items():
        stated = wanted[field]
        assert_allclose(levels[-1] if isinstance(stated, float) else levels, stated, atol=within, err_msg=field)


@pytest.fixture(scope="module")
def census():
    classes = zip((PERSONS, HOUSEMATES, STRANGERS), SHARES, strict=True)
    return counted(*(draw(levels, round(116_305 * share), seed) for seed, (levels, share) in enumerate(classes)))


@pytest.mark.parametrize("missing", [0.0, 0.2])
@pytest.mark.parametrize(("estimator", "fields"), [(two_class_em, list(M)), (closed_form, ["name", "born", "town"])])
def test_two_classes_are_recovered(estimator, fields, missing):
    found = estimator(mixed(missing).select(*fields, "count"))
    assert_levels(found.m, M, 0.025)
    assert_levels(found.u, U, 0.005)
    assert found.share == pytest.approx(0.1, abs=0.005)
    assert found.converged
    assert bool(found.warnings) == (estimator is closed_form and missing > 0)


@pytest.mark.parametrize("share", [1e-6, 0.3, 0.8])
def test_the_closed_form_is_exact(share):
    m, u = ({field: levels[field] for field in ("name", "born", "town")} for levels in (M, U))
    every = Estimate.given(m=m, u=u, share=share).all_patterns()
    rows = [np.prod([np.array(own[f])[every[f]] for f in m], axis=0) for own in (m, u)]
    found = closed_form(every.select(*m, count=share * rows[0] + (1 - share) * rows[1]))
    assert found.share == pytest.approx(share, rel=1e-6)
    assert_levels(found.m, m, 1e-6)
    assert_levels(found.u, u, 1e-6)


def test_em_on_three_fields_of_two_levels_finds_the_closed_form():
    patterns = mixed().select("born", "phone", "job", "count")
    assert_levels(two_class_em(patterns).m, closed_form(patterns).m, 0.001)


def test_three_classes_recover_the_published_census(census):
    found = three_class_em(census, household=["last", "house", "street", "phone"])
    assert_levels(found.m, PERSONS)
    assert_levels(found.levels("housemates"), HOUSEMATES)
    assert_levels(found.levels("strangers"), STRANGERS)
    assert_levels(found.u, POOLED)
    assert_allclose(list(found.shares.values()), SHARES, atol=0.003)
    assert found.converged and not found.warnings

    from_values = three_class_em(census, start_housemates=dict.fromkeys(CENSUS, 0.5) | {"last": 0.9, "house": 0.9})
    assert_levels(from_values.m, found.m, 0.001)


def test_two_classes_find_households_in_the_published_census(census):
    found = two_class_em(census)
    assert found.share == pytest.approx(0.2731, abs=0.015)
    assert found.m["first"][1] == pytest.approx(0.31, abs=0.02)
    assert found.log_likelihood < three_class_em(census, household=["last", "house"]).log_likelihood - 1000


def test_pooled_weights_add_up_and_the_three_class_ones_doubt_a_housemate(census):
    found = three_class_em(census, household=["last", "house", "street", "phone"])
    housemate = pl.DataFrame([{field: int(HOUSEMATES[field] > 0.5) for field in CENSUS}])
    summed = sum(found.table().filter(field=field, level=housemate[field][0])["weight"][0] for field in CENSUS)
    assert found.pooled().score(housemate)["weight"][0] == pytest.approx(summed, abs=1e-4)
    assert found.score(housemate)["weight"][0] < summed - 3
    assert_allclose(found.all_patterns().select("m", "u").sum().row(0), 1, atol=1e-5)


@pytest.mark.parametrize(("among", "missing"), [("all", 0.0), ("all", 0.2), ("non-matches", 0.2)])
def test_an_interaction_removes_the_bias_of_dependent_fields(among, missing):
    rng = np.random.default_rng(3)
    others = draw(U, 180_000, 2)
    others = others.with_columns(job=np.where(rng.random(others.height) < 0.8, others["born"], others["job"]))
    u = U | {"job": 0.8 * 0.05 + 0.2 * 0.2}
    pairs = pl.concat([draw(M, 20_000, 1), others])
    patterns = counted(pl.DataFrame({c.name: np.where(rng.random(len(c)) < missing, -1, c) for c in pairs}))
    plain = two_class_em(patterns)
    found = two_class_em(patterns, interactions=[("born", "job")], interactions_among=among)
    assert abs(plain.share - 0.1) > 0.02
    assert found.share == pytest.approx(0.1, abs=0.003)
    assert_levels(found.m, M)
    assert_levels(found.u, u)
    assert found.parameters - plain.parameters == (2 if among == "all" else 1)


def test_overlapping_interactions_match_their_margins():
    rng = np.random.default_rng(4)
    wanted = rng.dirichlet(np.full(8, 3.0)).reshape(2, 2, 2)
    rows = pl.DataFrame(np.indices((2, 2, 2)).reshape(3, -1).T, ["a", "b", "c"]).with_columns(
        count=wanted.ravel() * 1e7
    )
    patterns = pl.concat(rows.with_columns(label=label) for label in (0, 1))
    found = from_labels(patterns, interactions=[("a", "b"), ("b", "c"), ("a", "c")])
    fitted = found.all_patterns()["m"].to_numpy().reshape(2, 2, 2)
    for axis in range(3):
        assert_allclose(fitted.sum(axis), wanted.sum(axis), atol=1e-4)
    assert found.parameters == 1 + 2 * 6


def test_each_group_has_its_own_m_and_share():
    careless = M | {"born": [0.6, 0.4]}
    regions = {"city": (careless, 20_000), "village": (M, 10_000), "farm": (M, 0)}
    patterns = counted(
        *(
            pl.concat([draw(m, matches, seed), draw(U, 80_000 if matches else 3, seed + 9)]).with_columns(
                region=pl.lit(name)
            )
            for seed, (name, (m, matches)) in enumerate(regions.items())
        )
    )
    found = two_class_em(patterns, by="region")
    assert_levels(found.group("city").m, careless)
    assert_levels(found.group("village").m, M)
    assert_levels(found.group("farm").m, found.m)
    assert_levels(found.u, U)
    assert_allclose([found.group(name).share for name in ("city", "village")], [0.2, 1 / 9], atol=0.004)
    pair = dict.fromkeys(M, 1) | {"born": 0}
    city, village = found.score(pl.DataFrame([pair | {"region": name} for name in ("city", "village")]))["weight"]
    assert city - village == pytest.approx(np.log2(6), abs=0.3)
    with pytest.raises(InputError, match="no group 'moon'"):
        found.score(pl.DataFrame([pair | {"region": "moon"}]))


def test_labels_alone_give_m_and_u():
    classes = ((M, 1), (U, 0), (U, None))
    patterns = counted(*(draw(own, 20_000, 5, 0.1).with_columns(label=pl.lit(n, pl.Int8)) for own, n in classes))
    found = from_labels(patterns)
    assert_levels(found.m, M)
    assert_levels(found.u, U)
    assert found.share == pytest.approx(0.5)
    assert from_labels(patterns, share=0.001).share == pytest.approx(0.001)


def test_labels_identify_what_two_fields_cannot():
    m, u = ({field: levels[field] for field in ("phone", "job")} for levels in (M, U))
    pairs = pl.concat([draw(m, 40_000, 1).with_columns(label=1), draw(u, 160_000, 2).with_columns(label=0)])
    assert "cannot identify" in two_class_em(counted(pairs.drop("label")), iterations=50).warnings[-1]
    # Clerks see the doubtful pairs far more often than the others.
    seen = np.random.default_rng(6).random(pairs.height) < np.where(pairs["phone"] != pairs["job"], 0.3, 0.02)
    patterns = counted(pairs.with_columns(label=np.where(seen, pairs["label"], -1)))
    found = two_class_em(patterns)
    assert_levels(found.m, m, 0.02)
    assert_levels(found.u, u)
    assert found.share == pytest.approx(0.2, abs=0.005) and not found.warnings
    assert abs(from_labels(patterns).m["job"][1] - 0.75) > 0.1


def test_a_labelled_non_match_may_be_a_housemate():
    classes = ((PERSONS, 1, 5_000), (HOUSEMATES, 0, 10_000), (STRANGERS, 0, 35_000))
    patterns = counted(*(draw(own, count, count).with_columns(label=label) for own, label, count in classes))
    found = three_class_em(patterns, household=["last", "house"])
    assert_allclose(list(found.shares.values()), [0.1, 0.2, 0.7], atol=0.003)
    assert_levels(found.levels("housemates"), HOUSEMATES)


def test_fixed_values_stay_and_starting_values_move():
    found = two_class_em(mixed(), fixed_m={"job": 0.7}, start_m={"born": 0.6}, fixed_u=U, fixed_share=0.1)
    assert_levels(found.u, U, 1e-12)
    assert_levels(found.m, M | {"job": 0.7})
    assert (found.m["job"][1], found.share, found.parameters) == pytest.approx((0.7, 0.1, 6))


def test_rare_matches_are_found_when_u_is_known():
    every = Estimate.given(m=M, u=U, share=0.5).all_patterns()
    found = two_class_em(every.select(*M, count=1e4 * pl.col("m") + 1e8 * pl.col("u")), fixed_u=U)
    assert found.share == pytest.approx(1e-4, rel=0.02)
    assert_levels(found.m, M)


def test_rows_counts_nulls_and_files_are_read_alike(tmp_path):
    pairs = pl.concat([draw(M, 300, 1, 0.1), draw(U, 2000, 2, 0.1)])
    counted(pairs).with_columns(pl.col(*M).replace(-1, None)).write_csv(tmp_path / "patterns.csv")
    assert two_class_em(pairs).table().equals(two_class_em(tmp_path / "patterns.csv").table())


def test_trouble_is_reported():
    stopped = two_class_em(mixed(), iterations=2)
    assert not stopped.converged and "not settled after 2" in stopped.warnings[0]
    assert "rarer among matches" in two_class_em(mixed(), start_m=U, start_u=M, start_share=0.9).warnings[0]
    unseen = two_class_em(mixed(), start_m={"born": [0.1, 0.8, 0.1]})
    assert "No pair has level 2 of born" in unseen.warnings[-1]
    assert unseen.table()["weight"].is_finite().all()


SMALL = pl.DataFrame({"a": [0, 1], "b": [0, 1], "c": [1, 0]})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: two_class_em(SMALL.with_columns(a=0.5)), "whole numbers"),
        (lambda: two_class_em(SMALL.with_columns(count=-1)), "at least 0"),
        (lambda: two_class_em(SMALL.with_columns(label=2)), "from 0 to 1"),
        (lambda: two_class_em(SMALL.clear()), "no pairs"),
        (lambda: two_class_em(SMALL, by="region"), "no column 'region'"),
        (lambda: two_class_em(SMALL, fixed_m={"a": [0.5, 0.9]}), "sum of 1"),
        (lambda: two_class_em(SMALL, fixed_m={"z": 0.9}), "one of a, b, c"),
        (lambda: two_class_em(SMALL.with_columns(a=2), start_u={"a": 0.1}), "3 levels"),
        (lambda: two_class_em(SMALL, fixed_share=1), "below 1"),
        (lambda: two_class_em(SMALL, interactions=["a", "b"]), "two or more fields"),
        (lambda: two_class_em(SMALL, interactions=[("a", "b")], fixed_u={"a": 0.1}), "cannot be fixed"),
        (lambda: three_class_em(SMALL), "housemates share"),
        (lambda: from_labels(SMALL), "Label some of each"),
        (lambda: closed_form(SMALL.drop("c")), "takes 3 fields"),
        (lambda: closed_form(SMALL), "no solution"),
        (lambda: two_class_em(SMALL).score(SMALL.with_columns(a=2)), "model lacks"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
