"""Every record's keys and every key's records, with the keys numbered from the rarest to the commonest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sameas.fields.field import Keys
from sameas.runtime.arrays import Array, Bools, Bytes, Floats, Ints, Longs, elementwise
from sameas.runtime.codes import MISSING, cross_tally
from sameas.runtime.kernel import kernel, prefetch
from sameas.runtime.parts import Reducer, only_part
from sameas.runtime.ragged import Ragged, gather, starts_of
from sameas.runtime.threads import each

QUERY, REFERENCE = 1, 2  # a pair is wanted when one record has the first flag and the other has the second

# Splitting costs about the square of the number of common keys that a record has. Loose keys are left out beyond this
# many steps in all, or this many a record if that is more: wide tables have enough other ways to find a pair.
STEPS, STEPS_PER_RECORD = 5e6, 16
# A key that more records have only splits the groups of rarer keys, so that no task needs more records than this. Among
# 500 million records, three such keys together still make too large a group.
MOST_MEMBERS = 2_000_000


class Reach(NamedTuple):
    """How far one search goes. It is the same in every part of the input."""

    limit: float  # the most pairs for each member that a group may yield and still be compared in full
    largest: int  # keys that more flagged records have are left out
    threshold: int  # of the prefilter
    records: int  # in the whole input
    lopsided: bool  # a group is judged by its queries alone, so that the reference can come in any batches


class Index(NamedTuple):
    members: Ragged  # of each key, in record order
    keys: Ragged  # of each record, in key order
    flags: Bytes  # of each record
    first_large: int  # the keys from here on have groups too large to compare in full
    starting: Bools  # the keys from which blocks start
    limit: float
    lopsided: bool


def make_index(key_sets: Sequence[Keys], flags: Bytes, reach: Reach) -> tuple[Index, bool]:
    """Also says whether loose keys are used."""
    tallies = each(lambda keys: tally_keys(keys, flags), key_sets)
    loads = each(lambda tally: key_loads(tally, reach), tallies)
    chosen = affordable_keys(key_sets, [load > reach.limit for load in loads], len(flags), reach)
    load = np.concatenate([loads[position] for position in chosen])
    useful = np.flatnonzero(load > 0)
    useful = useful[np.argsort(load[useful], kind="stable")]
    ranks = np.full(len(load), MISSING, np.int32)
    ranks[useful] = np.arange(len(useful))
    tables = np.split(ranks, np.cumsum([len(loads[position]) for position in chosen])[:-1])

    # A key belongs to one set, so the sets can be counted and filed side by side.
    tasks = [
        (key_sets[position], np.append(table, np.int32(MISSING)))
        for position, table in zip(chosen, tables, strict=True)
    ]
    ranked = [(keys.records, elementwise(table.take, keys.keys)) for keys, table in tasks]
    first_large = int(np.searchsorted(load[useful], reach.limit, "right"))
    starting = np.ones(len(useful), np.bool_)
    if len(flags) > MOST_MEMBERS:
        every = np.concatenate([tallies[position] for position in chosen])
        starting[first_large:] = may_start(every[useful[first_large:]], reach)
    loose = any(key_sets[position].looseness for position in chosen)
    return file_index(ranked, flags, first_large, starting, reach), loose


def file_index(
    ranked: Sequence[tuple[Ints, Ints]], flags: Bytes, first_large: int, starting: Bools, reach: Reach
) -> Index:
    """`ranked` holds records and the ranks of their keys."""
    members = file_items(ranked, len(starting))
    keys = gather(members.items, members.owners(), len(flags))
    return Index(members, keys, flags, first_large, starting, reach.limit, reach.lopsided)


def tally_keys(keys: Keys, flags: Bytes) -> Longs:
    """(keys, 3): the records that are only queries, that are only references, and that are both.

    Tallies of parts add up.
    """
    return cross_tally(keys.keys, int(keys.keys.max(initial=0)) + 1, keys.records, flags, 4)[:, 1:].astype(np.int64)


def key_loads(tallies: Longs, reach: Reach) -> Floats:
    """For each key, the pairs that its group yields for each member. 0 when it yields none."""
    querying, reference, both = tallies.T
    if reach.lopsided:
        return np.asarray(querying + both, np.float64)
    pairs = (querying + both) * (reference + both) - both * (both + 1) / 2
    loads: Floats = pairs / np.maximum(querying + reference + both, 1) * (querying + reference + both <= reach.largest)
    return loads


def may_start(tallies: Longs, reach: Reach) -> Bools:
    """Whether blocks start from each of these large keys."""
    allowed: Bools = tallies.sum(1) - reach.lopsided * tallies[:, 1] <= MOST_MEMBERS
    return allowed


def affordable_keys(
    key_sets: Sequence[Keys], large: Sequence[Bools], count: int, reach: Reach, total: Reducer = only_part
) -> list[int]:
    """The positions of the sets to use, from the tightest. `large` marks the keys of each whose groups get split."""
    tiers = sorted({keys.looseness for keys in key_sets})
    most = max(STEPS, STEPS_PER_RECORD * reach.records)
    common, steps = np.zeros(count, np.int64), np.zeros(len(tiers))
    for tier, looseness in enumerate(tiers if len(tiers) > 1 else ()):
        for keys, marks in zip(key_sets, large, strict=True):
            if keys.looseness == looseness and marks.any():
                common += cross_tally(keys.records, count, keys.keys, np.append(marks, False), 2)[:, 1]
        steps[tier:] = (np.dot(common, common) - common.sum()) / 2
        if steps[tier] > most:
            break
    used = tiers[: max(1, int(np.sum(total("steps of splitting", steps) <= most)))] if len(tiers) > 1 else tiers
    return [position for looseness in used for position, keys in enumerate(key_sets) if keys.looseness == looseness]


def file_items(entries: Sequence[tuple[Ints, Ints]], count: int) -> Ragged:
    """A counting sort of (item, bag) entries, which come in item order. An item goes into a bag once."""
    sizes, last = np.zeros(count, np.int64), np.full(count, MISSING, np.int32)
    each(lambda entry: _count(*entry, last, sizes), entries)
    bags = Ragged(starts_of(sizes), np.empty(sizes.sum(), np.int32))
    ends = bags.starts[:-1].copy()
    each(lambda entry: _fill(*entry, bags, ends), entries)
    return bags


@kernel
def _count(items: Ints, owners: Ints, last: Array, sizes: Longs) -> None:
    for i in range(len(items)):
        prefetch(last, np.int64(owners[min(i + 16, len(items) - 1)]))
        prefetch(sizes, np.int64(owners[min(i + 16, len(items) - 1)]))
        if owners[i] != MISSING and last[owners[i]] != items[i]:
            last[owners[i]] = items[i]
            sizes[owners[i]] += 1


@kernel
def _fill(items: Ints, owners: Ints, bags: Ragged, ends: Longs) -> None:
    for i in range(len(items)):
        owner, soon, later = owners[i], owners[min(i + 8, len(items) - 1)], owners[min(i + 24, len(items) - 1)]
        prefetch(ends, np.int64(later))
        prefetch(bags.starts, np.int64(later))
        prefetch(bags.items, ends[soon] if soon != MISSING else 0)
        if owner != MISSING and (ends[owner] == bags.starts[owner] or bags.items[ends[owner] - 1] != items[i]):
            bags.items[ends[owner]] = items[i]
            ends[owner] += 1
