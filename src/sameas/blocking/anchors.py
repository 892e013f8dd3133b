"""Which columns of two tables hold the same thing, judged from the rows and from no header.

An anchor is a pair of rows that are each other's likest, all columns together, by a clear lead. Nearly all anchors are
matches, so two columns meet if anchors agree on them more than strangers do.
"""

import numpy as np
import polars as pl

from sameas.blocking.nearest import InvertedIndex, affordable_terms
from sameas.fields.infer.anchors import Agreement
from sameas.fields.term_sets import TermSets
from sameas.parse.numbers import parse_amounts
from sameas.parse.terms import split_terms
from sameas.runtime.arrays import Array, Ints, Longs
from sameas.runtime.codes import MISSING, encode, look_up, scramble
from sameas.runtime.ragged import Ragged, gather_sets

CELL_LENGTH = 120  # characters that are looked at; a longer text would drown the rest of its row
STEPS = 1.5e7  # of the search, shared among the rows of the smaller table
CLEAREST = 0.3  # of the rows that lead at all are anchors
FEWEST_ANCHORS, MOST_ANCHORS = 20, 1000
CLEARLY = 4.0  # standard errors by which anchors must outdo strangers
NUMERIC = 0.9  # of a column's values are numbers, for it to be tried by nearness


def column_agreement(left: pl.DataFrame, right: pl.DataFrame) -> Agreement:
    """The anchors of two tables of text, and what they agree on."""
    if left.height > right.height:
        (b, a), spelled, near_by = column_agreement(right, left)
        return Agreement((a, b), spelled.T, near_by.T)
    columns = [*left, *right]
    codes, texts = encode(pl.concat([column.str.head(CELL_LENGTH).rename("") for column in columns]))
    cells = np.split(codes, np.cumsum([len(column) for column in columns])[:-1])
    ours, theirs = np.array(cells[: left.width]), np.array(cells[left.width :])
    bags, dictionary = split_terms(texts)
    rows = np.bincount(bags.items, np.bincount(codes[codes != MISSING])[bags.owners()], len(dictionary))
    values = TermSets(bags, dictionary, rows.clip(1), left.height + right.height)

    a, b = _anchors(values, ours, theirs)
    strangers = b[np.argsort(scramble(b))]
    numbers = parse_amounts(texts).to_numpy()
    gains = np.zeros((2, left.width, right.width))
    for x, y in np.ndindex(gains.shape[1:]):
        own, near, far = ours[x, a], theirs[y, b], theirs[y, strangers]
        known = np.minimum(own, near) != MISSING
        own, near = own[known], near[known]
        far = np.resize(far[far != MISSING], len(own))
        gains[0, x, y] = _clear_mean(values.overlaps(own, near).cosines - values.overlaps(own, far).cosines)
        closer = np.sign(np.abs(numbers[own] - numbers[far]) - np.abs(numbers[own] - numbers[near]))
        if np.isfinite(closer).sum() >= NUMERIC**3 * len(closer):
            gains[1, x, y] = _clear_mean(closer[np.isfinite(closer)])
    return Agreement((a, b), *gains)


def _anchors(values: TermSets, ours: Ints, theirs: Ints) -> tuple[Longs, Longs]:
    """Both tables have shape (columns, rows), and hold codes of `values`."""
    asking, asked = _whole_rows(values.bags, ours), _whole_rows(values.bags, theirs)
    lengths = [np.sqrt(rows.fold(np.add, values.squares.take(rows.items))).clip(1e-9) for rows in (asking, asked)]
    index = InvertedIndex(asked, 1 / lengths[1], len(values.squares))
    weights = (values.squares.take(asking.items) / lengths[0].take(asking.owners())).clip(1e-9)
    found, scores = index.best(*affordable_terms(asking, weights, index.sizes(), STEPS), 2)

    leads, best = scores[:, 0] - scores[:, 1], found[:, 0]
    highest = np.zeros(theirs.shape[1] + 1, np.float32)
    np.maximum.at(highest, best, scores[:, 0])
    leading = np.flatnonzero((leads > 0) & (scores[:, 0] == look_up(highest, best, 0)))
    count = int(np.clip(CLEAREST * len(leading), FEWEST_ANCHORS, MOST_ANCHORS))
    chosen = leading[np.argsort(-leads[leading], kind="stable")[:count]]
    return chosen, best[chosen].astype(np.int64)


def _whole_rows(values: Ragged, table: Ints) -> Ragged:
    _, rows = np.nonzero(table != MISSING)
    terms = values.take(table[table != MISSING])
    return gather_sets(rows.take(terms.owners()), terms.items, table.shape[1])


def _clear_mean(differences: Array) -> float:
    if len(differences) < FEWEST_ANCHORS:
        return 0.0
    mean = float(differences.mean())
    return mean if mean > CLEARLY * differences.std() / np.sqrt(len(differences)) else 0.0
