"""Every pair of records that a run scored, listed or not. It holds numbers only: no id and no value."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.result.review_set import RIVALS
from sameas.result.storing import read_frame, write_frame
from sameas.runtime.arrays import Array, Bools, Floats, Ints, Longs, elementwise
from sameas.runtime.codes import MISSING, among, distinct, number_as_met
from sameas.runtime.kernel import kernel
from sameas.runtime.pairs import pack_pairs, unpack_pairs
from sameas.runtime.ragged import gather
from sameas.scoring.scorer import Scores

SCORED_FILES = "scored_pairs.parquet", "scored_records.parquet"
DECISIONS = pl.Series("decision", ["non-match", "review", "match"])
NON_MATCH, REVIEW, MATCH = range(3)
PROBABILITY_DIGITS, WEIGHT_DIGITS = 6, 2
_MOST_BITS = 1000  # of a weight that settles which of two equally probable partners comes first


class Scored(NamedTuple):
    """A position counts the ids of the inputs, one table after the other. Identical rows are one record."""

    pairs: pl.DataFrame
    """`left` and `right` records, `probability` (NaN if set aside), `weight`, `decision` and `labelled`."""
    record_of: Ints  # for each position

    def ends(self) -> tuple[Ints, Ints]:
        return self.pairs["left"].to_numpy(), self.pairs["right"].to_numpy()

    def files(self) -> dict[str, Callable[[Path], None]]:
        frames = self.pairs, pl.DataFrame({"record": self.record_of})
        return {name: partial(write_frame, frame=frame) for name, frame in zip(SCORED_FILES, frames, strict=True)}

    def with_set_aside(self, scores: Scores) -> Scored:
        """Add those of `scores` that were dropped before rivals and clusters were weighed."""
        rest = np.flatnonzero(~among(scores.pairs, np.sort(pack_pairs(*self.ends()), kind="stable")))
        no = np.zeros(len(rest), np.bool_)
        table = score_table(scores.pairs[rest], np.full(len(no), np.nan, np.float32), scores.weights[rest], no, no)
        return self._replace(pairs=pl.concat([self.pairs, table], rechunk=True))

    def labelled(self) -> pl.DataFrame:
        """The positions `a` and `b`, and the `decision`, of each labelled pair. Its rows are records of their own."""
        pairs, position = self.pairs.filter("labelled"), np.empty(len(self.record_of), np.int32)
        position[self.record_of] = np.arange(len(position))
        return pairs.select("decision", a=position[pairs["left"].to_numpy()], b=position[pairs["right"].to_numpy()])

    def members(self, records: Array, ids: pl.Series) -> pl.DataFrame:
        """The `record` and `position` of the rows of these records, by record and then by id."""
        marks = np.zeros(len(self.record_of), np.bool_)
        marks[records] = True
        positions = np.flatnonzero(marks.take(self.record_of)).astype(np.int32)
        rows = pl.DataFrame({"record": self.record_of[positions], "position": positions, "id": ids.gather(positions)})
        return rows.sort("record", pl.col("id").str.len_bytes(), "id").drop("id")

    def with_rivals(self, wanted: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
        """The `wanted` pairs of positions `a` and `b`, then the likeliest other pairs of their rows, with outcomes."""
        positions = pl.concat([wanted["a"], wanted["b"]]).unique(maintain_order=True).to_numpy()
        rows = pl.DataFrame({"a": positions, "left": self.record_of[positions]})

        # One more than RIVALS, since the pair in hand may be among them, and for a record one more for the row itself.
        best = self._likeliest(distinct(rows["left"].to_numpy()), RIVALS + 2)
        partners = _first_of_each(self.members(best["record"].to_numpy(), ids), "record", RIVALS + 2)
        rivals = best.join(partners, on="record", maintain_order="left_right")
        rivals = rivals.join(rows, on="left", maintain_order="left_right").select("a", b="position")
        pairs = pl.concat(
            [wanted, _first_of_each(rivals.filter(pl.col("a") != pl.col("b")), "a", RIVALS + 1)], how="diagonal"
        )
        pairs = pairs.filter(pl.Series(pack_pairs(pairs["a"].to_numpy(), pairs["b"].to_numpy())).is_first_distinct())
        asked = pack_pairs(self.record_of[pairs["a"]], self.record_of[pairs["b"]])
        in_order, (left, right) = distinct(asked), self.ends()
        found = np.flatnonzero(elementwise(lambda a, b: among(pack_pairs(a, b), in_order), left, right))
        near = self.pairs[found].select(pl.exclude("left", "right"), pair=pack_pairs(left[found], right[found]))
        outcomes = pairs.with_columns(pair=asked).join(near, on="pair", how="left", maintain_order="left").drop("pair")
        return outcomes.with_columns(
            pl.col("probability").cast(pl.Float64).round(PROBABILITY_DIGITS),
            pl.col("weight").cast(pl.Float64).round(WEIGHT_DIGITS).fill_nan(None),
        )

    def _likeliest(self, records: Ints, count: int) -> pl.DataFrame:
        """For each of these records as `left`, the `record` of its likeliest partners in order."""
        row_of = np.full(len(self.record_of), MISSING, np.int32)
        row_of[records] = np.arange(len(records))
        chances, (left, right) = self.pairs["probability"].to_numpy(), self.ends()
        wanted = row_of != MISSING
        near = np.flatnonzero(
            elementwise(lambda a, b: wanted.take(a) | wanted.take(b), left, right) & ~np.isnan(chances)
        )
        weights = np.nan_to_num(self.pairs["weight"].to_numpy()[near]).clip(-_MOST_BITS, _MOST_BITS)
        merits = np.rint(chances[near] * np.float64(10**PROBABILITY_DIGITS)) * 4 * _MOST_BITS + weights
        best = np.full((len(records), count + 1), -np.inf)
        partners = np.full(best.shape, MISSING, np.int32)
        _rank_partners(left[near], right[near], merits, row_of, best, partners)
        row, place = np.nonzero(partners[:, :count] != MISSING)
        return pl.DataFrame({"left": records[row], "record": partners[row, place]})


def _first_of_each(frame: pl.DataFrame, key: str, count: int) -> pl.DataFrame:
    """So many rows for each value of an integer column, in their order. A window over many small groups is slower."""
    codes, firsts = number_as_met(frame[key].to_numpy())
    rows = gather(codes, np.arange(len(codes)), len(firsts))
    return frame[np.sort(rows.items[rows.places() < count])]


@kernel
def _rank_partners(left: Ints, right: Ints, merits: Floats, row_of: Ints, best: Floats, partners: Ints) -> None:
    """An insertion sort into each record's row of `best` and `partners`, whose last column is a spare."""
    for pair in range(len(left)):
        for side in range(1 + (left[pair] != right[pair])):
            row, other = (row_of[right[pair]], left[pair]) if side else (row_of[left[pair]], right[pair])
            if row != MISSING:
                place = best.shape[1] - 1
                while place and merits[pair] > best[row, place - 1]:
                    best[row, place], partners[row, place] = best[row, place - 1], partners[row, place - 1]
                    place -= 1
                best[row, place], partners[row, place] = merits[pair], other


def score_table(pairs: Longs, chances: Array, weights: Array, decisions: Array, labelled: Bools) -> pl.DataFrame:
    """The `pairs` of a `Scored`. Single precision is enough for the digits that a result shows."""
    left, right = unpack_pairs(pairs)
    numbers = {"probability": np.asarray(chances, np.float32), "weight": np.asarray(weights, np.float32)}
    return pl.DataFrame(
        {"left": left, "right": right, **numbers, "decision": decisions.astype(np.int8), "labelled": labelled}
    )


def scored_links(links: pl.DataFrame, ends: Sequence[Array], positions: int) -> Scored:
    """The scored pairs of a result that kept only its links.

    Where the links are all that is known, and each position is a record. `ends` are the positions of their ids.
    """
    decisions = np.where((links["decision"] == "match").to_numpy(), MATCH, REVIEW)
    numbers = links["probability"].to_numpy(), links["weight"].to_numpy()
    table = score_table(pack_pairs(*ends), *numbers, decisions, np.zeros(links.height, np.bool_))
    return Scored(table, np.arange(positions, dtype=np.int32))


def load_scored(folder: Path) -> Scored:
    pairs, records = (read_frame(folder / name) for name in SCORED_FILES)
    return Scored(pairs, records["record"].to_numpy())


def link_ends(links: pl.DataFrame, ids: Sequence[pl.Series]) -> tuple[Ints, Ints]:
    """The positions of the two ids of each link, among the ids of one table after the other."""
    start = len(ids[0]) * (len(ids) - 1)
    return positions_of(links["left_id"], ids[0]), positions_of(links["right_id"], ids[-1]) + np.int32(start)


def positions_of(some: pl.Series, ids: pl.Series) -> Ints:
    found = some.to_frame("id").join(ids.to_frame("id").with_row_index(), "id", "left", maintain_order="left")["index"]
    if found.has_nulls():
        raise InputError(
            f"the result has the id {some.filter(found.is_null())[0]!r}, and no record has. "
            "Put back its files as they were written, or run the job again."
        )
    return found.cast(pl.Int32).to_numpy()
