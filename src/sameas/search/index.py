"""Every record's keys and every key's records, with the keys numbered from the rarest to the commonest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sameas.fields.field import Keys
from sameas.runtime.arrays import Array, Bytes, Floats, Ints, Longs
from sameas.runtime.bags import MISSING, Bags, starts_of
from sameas.runtime.kernel import kernel
from sameas.runtime.threads import each

SEEKS, SOUGHT = 1, 2  # a pair is wanted when one record has the first flag and the other has the second

# Splitting costs about the square of the number of common keys that a record has. Loose keys are left out beyond this
# many steps in all, or this many a record if that is more: wide tables have enough other ways to find a pair.
STEPS, STEPS_PER_RECORD = 5e6, 16


class Index(NamedTuple):
    members: Bags  # of each key, in record order
    keys: Bags  # of each record, in key order
    flags: Bytes  # of each record
    first_large: int  # the keys from here on have groups too large to compare in full
    loose: bool  # loose keys are among them
    limit: float  # the most pairs for each member that a group may yield and still be compared in full


def make_index(key_sets: Sequence[Keys], flags: Bytes, largest: int, limit: float) -> Index:
    """Keys that more than `largest` flagged records have are left out."""
    loads = each(lambda keys: _loads(keys, flags, largest), key_sets)
    chosen = _affordable(key_sets, loads, len(flags), limit)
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
    ranked = each(lambda task: (task[0].records, task[1][task[0].keys]), tasks)
    members = file_items(ranked, len(useful))
    keys = file_items([(members.owners(), members.items)], len(flags))
    loose = any(key_sets[position].looseness for position in chosen)
    return Index(members, keys, flags, int(np.searchsorted(load[useful], limit, "right")), loose, limit)


def _loads(keys: Keys, flags: Bytes, largest: int) -> Floats:
    """For each key, the pairs that its group yields for each member. 0 when it yields none."""
    kinds = np.bincount(
        (keys.keys + 1).astype(np.int64) * 4 + flags[keys.records], minlength=4 * (keys.keys.max(initial=0) + 2)
    )
    _, seeking, sought, both = kinds[4:].reshape(-1, 4).T
    pairs = (seeking + both) * (sought + both) - both * (both + 1) / 2
    loads: Floats = pairs / np.maximum(seeking + sought + both, 1) * (seeking + sought + both <= largest)
    return loads


def _affordable(key_sets: Sequence[Keys], loads: Sequence[Floats], count: int, limit: float) -> list[int]:
    common = np.zeros(count)
    chosen: list[int] = []
    for looseness in sorted({keys.looseness for keys in key_sets}):
        tier = [position for position, keys in enumerate(key_sets) if keys.looseness == looseness]
        for position in tier:
            keys = key_sets[position]
            common += np.bincount(keys.records[np.append(loads[position] > limit, False)[keys.keys]], minlength=count)
        if chosen and (common * (common - 1)).sum() / 2 > max(STEPS, STEPS_PER_RECORD * count):
            break
        chosen += tier
    return chosen


def file_items(entries: Sequence[tuple[Ints, Ints]], count: int) -> Bags:
    """A counting sort of (item, bag) entries, which come in item order. An item goes into a bag once."""
    sizes, last = np.zeros(count, np.int64), np.full(count, MISSING, np.int32)
    each(lambda entry: _count(*entry, last, sizes), entries)
    bags = Bags(starts_of(sizes), np.empty(sizes.sum(), np.int32))
    ends = bags.starts[:-1].copy()
    each(lambda entry: _fill(*entry, bags, ends), entries)
    return bags


@kernel
def _count(items: Ints, owners: Ints, last: Array, sizes: Longs) -> None:
    for i in range(len(items)):
        if owners[i] != MISSING and last[owners[i]] != items[i]:
            last[owners[i]] = items[i]
            sizes[owners[i]] += 1


@kernel
def _fill(items: Ints, owners: Ints, bags: Bags, ends: Longs) -> None:
    for i in range(len(items)):
        owner = owners[i]
        if owner != MISSING and (ends[owner] == bags.starts[owner] or bags.items[ends[owner] - 1] != items[i]):
            bags.items[ends[owner]] = items[i]
            ends[owner] += 1
