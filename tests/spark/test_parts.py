"""What a cluster relies on, tried on one machine: a part of the input is treated as it is within the whole."""

import numpy as np
import polars as pl
import pytest
from population import people, table

import sameas
from sameas.blocking.candidates import search_index
from sameas.blocking.index import QUERY, REFERENCE, Reach, make_index
from sameas.blocking.prefilter import Signatures
from sameas.fields.field import Keys
from sameas.fields.records import prepare
from sameas.files.folder import write_folder
from sameas.files.tables import read_table
from sameas.jobs.reading import make_plan
from sameas.resolve.competition import one_to_one
from sameas.runtime.pairs import unpack_pairs
from sameas.spark.totals import UnknownTotalError, across_tasks, as_task


def test_a_total_is_the_share_itself_unless_the_data_are_a_part():
    assert across_tasks("rows", [1, 2]).tolist() == [1, 2]
    with as_task({"rows": np.array([5, 7])}):
        assert across_tasks("rows", [1, 2]).tolist() == [5, 7]
        with pytest.raises(UnknownTotalError) as unknown:
            across_tasks("pairs", 3)
    assert (unknown.value.name, unknown.value.share) == ("pairs", 3)


def test_a_record_has_one_fingerprint_whatever_is_beside_it():
    everyone = people(400, seed=5)
    aliased = [
        one | {"last_name": f"{one['last_name']}|{other['last_name']}"}
        for one, other in zip(everyone, everyone[7:], strict=False)
    ]
    frame = table(aliased).select(
        "id", "dob", name=pl.col("first_name") + " " + pl.col("last_name").str.replace(r"\|", "|Al ")
    )
    whole = read_table(frame, label="records")
    plan = make_plan([whole], sameas.Settings(columns={"name": sameas.Column(role="full_name", separator="|")}), None)

    def fingerprints(rows):
        records = prepare([read_table(rows, label="records")], plan)
        return dict(zip(records.ids[0], records.fingerprints[records.record_of], strict=True))

    assert fingerprints(frame[::7]).items() < fingerprints(frame).items()


def test_rivals_are_weighed_alike_with_or_without_other_rivalries():
    random = np.random.default_rng(1)
    left, right = np.repeat(np.arange(60), 3), 60 + np.repeat(np.arange(20) * 3, 9) + np.tile(np.arange(3), 60)
    bits, copies = random.normal(8, 2, 180), np.ones(120, int)
    together = one_to_one(left, right, bits, copies)
    apart = [one_to_one(left[at : at + 9], right[at : at + 9], bits[at : at + 9], copies) for at in range(0, 180, 9)]
    assert np.array_equal(together, np.concatenate(apart))


def _search(keys, flags, chosen, *, lopsided):
    """The pairs among the chosen records, under a bound that every pair passes."""
    sets = [Keys(np.arange(len(chosen), dtype=np.int32), own[chosen], 0) for own in keys]
    index, _ = make_index(sets, flags[chosen], Reach(4.0, 10**9, 0, len(flags), lopsided))
    signatures = Signatures(np.zeros((len(chosen), 1), np.uint64), np.ones(1, np.int32), 0, 1, 1, 1)
    left, right = unpack_pairs(search_index(index, signatures, 0)[0])
    return set(zip(chosen[left].tolist(), chosen[right].tolist(), strict=True))


@pytest.mark.parametrize("seed", range(4))
def test_a_lopsided_search_finds_the_same_in_any_batches(seed):
    random = np.random.default_rng(seed)
    keys = [(random.zipf(1.4, 3000) % size).astype(np.int32) for size in (3, 8, 30, 200, 900)]
    flags = np.where(np.arange(3000) < 150, QUERY, REFERENCE).astype(np.uint8)
    batches = [np.append(np.arange(150), some) for some in np.array_split(np.arange(150, 3000), 7)]
    whole = _search(keys, flags, np.arange(3000), lopsided=True)
    assert 3000 < len(whole) < 150 * 2850 / 2
    assert set().union(*(_search(keys, flags, batch, lopsided=True) for batch in batches)) == whole


def test_a_key_that_too_many_have_starts_no_block(monkeypatch):
    keys = [np.zeros(60, np.int32), np.repeat(np.arange(30, dtype=np.int32), 2)]
    flags, everyone = np.full(60, QUERY | REFERENCE, np.uint8), np.arange(60)
    monkeypatch.setattr("sameas.blocking.index.MOST_MEMBERS", 50)
    sets = [Keys(everyone.astype(np.int32), own, 0) for own in keys]
    assert make_index(sets, flags, Reach(4.0, 10**9, 0, 60, False))[0].starting.tolist() == [True] * 30 + [False]
    assert _search(keys, flags, everyone, lopsided=False) == {(at, at + 1) for at in range(0, 60, 2)}


def test_a_folder_of_parquet_files_is_private_replaced_and_never_an_input(tmp_path):
    def parts(path):
        path.mkdir()
        (path / "part-0.parquet").write_text("rows")

    def manifest(path):
        path.write_text('{"program": "sameas", "files": ["links.parquet"]}')

    for _ in range(2):
        write_folder(tmp_path, {"links.parquet": parts, "run.json": manifest})
    part = tmp_path / "links.parquet" / "part-0.parquet"
    assert (part.parent.stat().st_mode & 0o777, part.stat().st_mode & 0o777) == (0o700, 0o600)
    with pytest.raises(sameas.InputError, match="is an input"):
        write_folder(tmp_path, {"links.parquet": parts, "run.json": manifest}, inputs=[part])
