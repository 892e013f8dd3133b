"""The same data gives the same bytes, and a saved model gives the same scores."""

import json
import re

import polars as pl
import pytest
from outcomes import f1, matches, saved_bytes
from population import people, two_tables

import sameas


@pytest.fixture(params=["one-to-one", "many-to-one", "dedupe"], scope="module")
def job(request, one, two):
    """A function, its tables and their result."""
    repeated = two_tables(people(900, seed=50), 400, seed=51, repeats=100)
    sample = {"one-to-one": two, "many-to-one": repeated, "dedupe": one}[request.param]
    run = sameas.dedupe if request.param == "dedupe" else sameas.link
    return run, sample.tables, run(*sample.tables, threads=1)


def test_the_number_of_threads_changes_nothing(job, tmp_path):
    run, tables, result = job
    assert saved_bytes(run(*tables, threads=8), tmp_path / "b") == saved_bytes(result, tmp_path / "a")


def test_the_order_of_rows_changes_nothing(job, tmp_path):
    run, tables, result = job
    shuffled = [rows.sample(fraction=1, shuffle=True, seed=52) for rows in tables]
    assert saved_bytes(run(*shuffled), tmp_path / "b") == saved_bytes(result, tmp_path / "a")


def test_a_saved_model_reproduces_its_run(job, tmp_path):
    run, tables, result = job
    first = saved_bytes(result, tmp_path / "a")
    assert saved_bytes(run(*tables, model=tmp_path / "a"), tmp_path / "b") == first
    assert run(*tables, model=result.model).links.equals(result.links)


def test_a_saved_model_scores_people_it_has_not_seen_without_training(linked, tmp_path):
    linked.save(tmp_path / "model")
    fresh = two_tables(people(500, seed=53), 200, seed=54)
    result = sameas.link(*fresh.tables, model=sameas.load_model(tmp_path / "model"))
    assert f1(matches(result), fresh.true_pairs()) > 0.97
    assert result.model.parameters == json.loads((tmp_path / "model" / "model.json").read_text())


def test_a_pair_weighs_the_same_in_any_batch(two, linked):
    left, right = two.tables
    batch = sameas.link(left.head(60), right, model=linked.model).links
    both = batch.join(linked.links, on=["left_id", "right_id"])
    assert both.height > 20
    assert both["weight"].to_list() == both["weight_right"].to_list()


def test_a_model_of_a_newer_format_is_refused_by_name(two, linked, tmp_path):
    linked.save(tmp_path / "model")
    (tmp_path / "model" / "model.json").write_text(json.dumps(linked.model.parameters | {"format": 99}))
    with pytest.raises(sameas.InputError, match="format version 99"):
        sameas.link(*two.tables, model=tmp_path / "model")


@pytest.mark.parametrize("key", ["format", "settings", "tables", "fields", "classes", "comparisons", "fit"])
def test_a_model_with_a_part_missing_is_refused(two, linked, tmp_path, key):
    linked.save(tmp_path / "model")
    damaged = {name: value for name, value in linked.model.parameters.items() if name != key}
    (tmp_path / "model" / "model.json").write_text(json.dumps(damaged))
    with pytest.raises(sameas.InputError, match="model"):
        sameas.link(*two.tables, model=tmp_path / "model")


def test_a_model_names_the_column_that_new_data_lacks(two, linked):
    with pytest.raises(sameas.InputError, match="'dob'"):
        sameas.link(two.tables[0].drop("dob"), two.tables[1], model=linked.model)


def test_model_json_holds_no_value_from_the_data(two, tmp_path):
    left, right = two.tables
    undated = pl.when(pl.int_range(pl.len()) < 100).then(pl.lit("1970-01-01")).otherwise("dob")
    text = saved_bytes(sameas.link(left.with_columns(dob=undated), right), tmp_path / "out")["model.json"].decode()
    words = set(re.findall(r"\w+", re.sub(r"\d+\.\d+(e-?\d+)?", "", text).lower()))
    cells = pl.concat([left, right]).drop("sex").unpivot()["value"].drop_nulls().str.to_lowercase()
    values = {re.sub(r"\W", "", cell) for cell in cells} | {"1970", "19700101"}
    assert not words & values
    assert "@" not in text
