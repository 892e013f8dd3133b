"""The kernels under every stage, against plain Python."""

from collections import Counter
from functools import reduce
from operator import or_
from threading import get_ident

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameas.result.links import expand, sort_ids
from sameas.runtime.codes import MISSING, among, cross_tally, scramble
from sameas.runtime.pairs import pack_pairs, unpack_pairs
from sameas.runtime.ragged import Ragged, gather, starts_of
from sameas.runtime.threads import each, each_longest_first, meanwhile, thread_count, using_threads

seeded = settings(derandomize=True, deadline=None, max_examples=60)
lists = st.lists(st.lists(st.integers(0, 9), max_size=4), max_size=8)


def bags_of(rows):
    return Ragged(starts_of(np.array(list(map(len, rows)), int)), np.array([i for row in rows for i in row], np.int32))


def rows_of(bags):
    return [bags.items[start:end].tolist() for start, end in zip(bags.starts[:-1], bags.starts[1:], strict=True)]


@seeded
@given(lists)
def test_bags_know_the_owner_and_the_place_of_each_item(rows):
    bags = bags_of(rows)
    assert bags.owners().tolist() == [at for at, row in enumerate(rows) for _ in row]
    assert bags.places().tolist() == [place for row in rows for place in range(len(row))]
    assert bags.firsts().tolist() == [row[0] if row else MISSING for row in rows]
    assert rows_of(bags.part(slice(len(rows) // 2, len(rows)))) == rows[len(rows) // 2 :]


@seeded
@given(lists, st.sampled_from([np.uint64, np.int32]))
def test_a_fold_reduces_each_bag(rows, dtype):
    bags = bags_of(rows)
    assert bags.fold(np.add, bags.items.astype(dtype)).tolist() == list(map(sum, rows))
    assert bags.fold(np.bitwise_or, bags.items.astype(dtype)).tolist() == [reduce(or_, row, 0) for row in rows]


@seeded
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(-1, 99)), max_size=60))
def test_gathering_keeps_each_owners_items_in_order(entries):
    owners, items = np.array(entries, int).reshape(-1, 2).T
    assert rows_of(gather(owners, items, 7)) == [[item for own, item in entries if own == at] for at in range(7)]


@pytest.mark.parametrize("owner", [-1, 3])
def test_an_owner_out_of_range_is_refused_and_not_written(owner):
    with pytest.raises(ValueError, match="from 0 to below 3"):
        gather(np.array([owner]), np.array([0]), 3)


@seeded
@given(st.lists(st.tuples(st.integers(MISSING, 3), st.integers(0, 4)), max_size=40))
def test_a_cross_tally_counts_each_code_by_kind(entries):
    kinds, (codes, others) = np.array([0, 2, 1, 2, 0]), np.array(entries, int).reshape(-1, 2).T
    counts = Counter((code, kinds[other]) for code, other in entries)
    assert cross_tally(codes, 4, others, kinds, 3).tolist() == [[counts[a, b] for b in range(3)] for a in range(4)]


@seeded
@given(st.lists(st.integers(-5, 80), max_size=50), st.sets(st.integers(0, 70), max_size=40), st.booleans())
def test_pairs_are_found_among_the_known_in_any_order(pairs, known, in_order):
    pairs = sorted(pairs) if in_order else pairs
    assert among(np.array(pairs, int), np.array(sorted(known), int)).tolist() == [pair in known for pair in pairs]


def test_the_highest_record_numbers_survive_packing():
    a, b = np.array([2**28 - 1, 0, 5], np.int32), np.array([2**28 - 2, 2**28 - 1, 5], np.int32)
    assert [end.tolist() for end in unpack_pairs(pack_pairs(a, b))] == [[2**28 - 2, 0, 5], [2**28 - 1, 2**28 - 1, 5]]


def test_scrambling_gives_the_first_output_of_splitmix64():
    assert scramble(np.array([0, 1234567])).tolist() == [0xE220A8397B1DCDAF, 6457827717110365317]


@seeded
@given(st.lists(st.text("01aé", min_size=1, max_size=3), unique=True, max_size=12), st.booleans())
def test_ids_are_sorted_shorter_first_whether_or_not_they_came_so(ids, in_order):
    expected = sorted(ids, key=lambda id: (len(id.encode()), id.encode()))
    ids = expected if in_order else ids
    ordered, before = sort_ids([pl.Series("id", ids, pl.String)])
    assert ordered.to_list() == [ids[at] for at in before] == expected


@pytest.mark.parametrize(
    ("large", "spared", "expected"),
    [
        (False, (False, False), [(0, 3), (0, 4), (1, 3), (1, 4), (2, 3), (2, 4)]),
        (True, (False, False), [(0, 3), (0, 4), (1, 3), (2, 3)]),
        (True, (True, False), [(0, 3), (0, 4)]),
        (True, (True, True), [(0, 3)]),
    ],
)
def test_a_pair_of_groups_expands_to_pairs_of_rows(large, spared, expected):
    marks = tuple(np.array([side]) for side in spared)
    _, a, b = expand(bags_of([[0, 1, 2], [3, 4]]), np.array([0]), np.array([1]), np.array([large]), marks)
    assert list(zip(a.tolist(), b.tolist(), strict=True)) == expected


def test_work_inside_work_keeps_to_the_number_of_threads():
    with using_threads(37), meanwhile(thread_count) as beside:
        assert each(lambda _: thread_count(), range(3)) == [37] * 3
    assert beside.result() == 37


def test_one_thread_does_one_thing_at_a_time():
    with using_threads(1), meanwhile(lambda: np.sort(np.arange(10**6))) as beside:
        assert beside.done()
        assert set(each(lambda _: get_ident(), range(3))) == {get_ident()}


def test_the_longest_task_starts_first_and_outcomes_keep_their_order():
    started = []
    with using_threads(1):
        assert each_longest_first(lambda task: started.append(task) or task * 2, "abc", [1, 3, 2]) == ["aa", "bb", "cc"]
    assert started == ["b", "c", "a"]
