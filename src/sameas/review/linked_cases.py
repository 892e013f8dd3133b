"""The cases of a link or a deduplication, from its review set and from what reviewers look up."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Any

import polars as pl

from sameas.explain.columns import BITS, LEVEL
from sameas.explain.explanation import MISSING_LEVEL, Explanation
from sameas.labels.seen import seen_now
from sameas.labels.store import ENDS, STORE_FILE
from sameas.result.review_set import FELLOWS, RIVALS, ReviewSet
from sameas.review.cases import CASE, Cases, Cell, Line, Other
from sameas.review.catalogue import KEY, Catalogue, cell_texts

REMOTE = 0.001  # the probability below which another partner is no rival, unless the evidence alone is for it


class LinkedCases(Cases):
    """The pairs of the review set come first. Any other pair is added when a reviewer opens or decides it."""

    def __init__(self, folder: Path, run: dict[str, Any], review_set: ReviewSet, catalogue: Catalogue) -> None:
        super().__init__(folder, run, folder / STORE_FILE)
        self.review_set, self.catalogue, self.strata = review_set, catalogue, review_set.legend["strata"]
        stratum = pl.col("stratum")
        queue = pl.when(stratum == "review").then(stratum).when(stratum.is_not_null()).then(pl.lit("samples"))
        pairs = review_set.pairs.select(*ENDS, "probability", "weight", "decision", stratum, queue=queue)
        self.pairs = pairs.with_row_index("case")
        self.lines = list(_lines(run["inputs"], [own["values"].struct.fields for own in review_set.records]))
        self._shelves = list(map(_Shelf, review_set.records))
        names = [PureWindowsPath(table["name"]).name for table in run["inputs"]]
        self.titles = names[0], names[-1]

    def prepare(self) -> None:
        self.catalogue.prepare()
        super().prepare()

    def at_hand(self, ids: Sequence[str], side: int) -> list[str]:
        """Those of these ids whose records can be shown. The inputs are read for any that the review set lacks."""
        shelf = self._shelves[-side]
        if absent := [id for id in ids if id not in shelf.row_of]:
            shelf.add(self.catalogue.rows(absent, side))
        return [id for id in ids if id in shelf.row_of]

    def cases_of(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """The cases of these pairs of ids, without those whose records are not at hand."""
        pairs = pairs.select(ENDS).unique(maintain_order=True)
        near = pl.col("left_id").is_in(pairs["left_id"].implode())
        if (new := pairs.join(self.pairs.filter(near), ENDS, "anti", maintain_order="left")).height:
            new = new.filter(pl.col(end).is_in(self.at_hand(new[end].to_list(), side)) for side, end in enumerate(ENDS))
            links = self.catalogue.result.links.filter(near).select(*ENDS, "probability", "weight", "decision")
            new = new.join(links, ENDS, "left", maintain_order="left").with_row_index("case", self.pairs.height)
            new = new.with_columns(pl.col("decision").fill_null("non-match"))
            self.pairs = pl.concat([self.pairs, new], how="diagonal_relaxed")
        return self.pairs.filter(near).join(pairs, ENDS, "semi", maintain_order="left")

    def current(self, decisions: pl.DataFrame) -> pl.DataFrame:
        if (new := decisions.join(self._seen, ENDS, "anti")).height:
            self.cases_of(new)
        return super().current(decisions)

    def hold_names(self, pairs: pl.DataFrame) -> pl.Series:
        """A cluster of the review queue goes to one window at a time."""
        if self.job == "link" or not (pairs["queue"] == "review").all(ignore_nulls=False):
            return super().hold_names(pairs)
        return f"{self.mark} " + self.catalogue.cluster_names(pairs["left_id"])

    def seen(self, pairs: pl.DataFrame) -> pl.Series:
        return seen_now(pairs, [shelf.records for shelf in self._shelves])

    def columns(self, ids: Sequence[str], side: int) -> pl.DataFrame:
        """These records' ids as KEY, and then the text of each of their columns that has a line."""
        self.at_hand(ids, side)
        return self._shelves[-side].take(ids).select(KEY, *(name for line in self.lines for name in line.columns[side]))

    def filled_columns(self, ids: Sequence[str], side: int) -> pl.DataFrame:
        """`columns`, without those that are empty for all these records."""
        cells = self.columns(ids, side)
        return cells.select(KEY, *(column.name for column in cells.drop(KEY) if (column != "").any()))

    def cells(self, case: int, side: int) -> list[list[Cell]]:
        row = self.columns([self.pairs[ENDS[side]][case]], side).row(0, named=True)
        sides = (line.columns[side] for line in self.lines)
        return [[Cell(name * (len(names) > 1), row[name]) for name in names if row[name]] for names in sides]

    def texts(self, pairs: pl.DataFrame, side: int) -> pl.DataFrame:
        return self._texts_of(pairs[ENDS[side]].to_list(), side)

    def other_texts(self, others: Sequence[Other], side: int) -> pl.DataFrame:
        return self._texts_of([other.id for other in others], side)

    def _texts_of(self, ids: Sequence[str], side: int) -> pl.DataFrame:
        cells = self._shelves[-side].take(ids)
        parts = (
            [pl.lit(cells[name].replace("", None)) for name in line.columns[side]] or [pl.lit("")]
            for line in self.lines
        )
        texts = {str(at): pl.concat_str(own, separator=" ", ignore_nulls=True) for at, own in enumerate(parts)}
        return cells.select(KEY, **texts).drop(KEY)

    def explain(self, case: int) -> Explanation:
        explainer = self.review_set if case < self.review_set.pairs.height else self.catalogue.result
        return explainer.explain(*self.pairs.select(ENDS).row(case))

    def evidence(self, pairs: pl.DataFrame) -> pl.Series:
        reasons = self.review_set.pairs[pairs["case"]]

        def term(name: str) -> pl.Expr:
            level = pl.col(LEVEL + name).cast(pl.String)
            bits = pl.format(" ({})", pl.col(BITS + name).cast(pl.Float64).round(1)) if BITS + name in reasons else ""
            return pl.when(level != MISSING_LEVEL).then(f"{name}: " + level + bits)

        terms = map(term, self.review_set.legend["terms"])
        return reasons.select(pl.concat_str(terms, separator="; ", ignore_nulls=True)).to_series()

    def rivals(self, case: int) -> list[Other]:
        ids, found = self.pairs.select(ENDS).row(case), list[Other]()
        likely = self.pairs.filter(
            touching(ids), case != CASE, (pl.col("probability") >= REMOTE) | (pl.col("weight") > 0)
        )
        likely = likely.sort("probability", "weight", descending=True, nulls_last=True, maintain_order=True)
        near = likely.select(CASE, *ENDS).rows()
        for side, id in enumerate(ids):
            ends = (0, 1) if self.job == "dedupe" else (side,)
            own = [Other(1 - side, pair[1 - end], number) for number, *pair in near for end in ends if pair[end] == id]
            found += own[:RIVALS]
        return found

    def fellows(self, case: int, side: int) -> tuple[list[Other], int]:
        if self.job == "link":
            return [], 0
        ids = self.pairs.select(ENDS).row(case)
        members = self.catalogue.clusters([ids[side]])["id"]
        shown = self.at_hand([id for id in members.head(FELLOWS) if id not in ids], side)
        return [Other(side, id) for id in shown], int((~members.is_in(ids)).sum())


class _Shelf:
    """The records of one table that are at hand. Rows that share an id stand together."""

    def __init__(self, records: pl.DataFrame) -> None:
        self.records, self.row_of = records.clear(), dict[str, int]()
        self._texts = pl.DataFrame()
        self.add(records)

    def add(self, records: pl.DataFrame) -> None:
        texts = cell_texts(records).with_columns(records["id"].alias(KEY))
        if texts[KEY].is_duplicated().any():
            texts = texts.group_by(KEY).agg(pl.all().drop_nulls().unique(maintain_order=True).str.join(" | "))
        self.row_of |= zip(texts[KEY].to_list(), count(self._texts.height), strict=False)
        self.records = pl.concat([self.records, records])
        self._texts = pl.concat([self._texts, texts.fill_null("")], how="diagonal")

    def take(self, ids: Sequence[str]) -> pl.DataFrame:
        return self._texts[pl.Series([self.row_of[id] for id in ids], dtype=pl.UInt32)]


def touching(ids: Sequence[str]) -> pl.Expr:
    """Whether a pair has one of these ids."""
    return pl.any_horizontal(pl.col(ENDS).is_in(ids))


def among(ids: Sequence[str]) -> pl.Expr:
    """Whether a pair has two of these ids."""
    return pl.all_horizontal(pl.col(ENDS).is_in(ids))


def in_order(pairs: pl.DataFrame) -> pl.DataFrame:
    """The pairs of two different records of one table, each with the lower id on the left."""
    left, right = map(pl.col, ENDS)
    longer = left.str.len_bytes().cast(pl.Int64) - right.str.len_bytes()
    turn = (longer > 0) | (longer == 0) & (left > right)
    return pairs.filter(left != right).select(
        left_id=pl.when(turn).then(right).otherwise(left), right_id=pl.when(turn).then(left).otherwise(right)
    )


def _lines(inputs: Sequence[dict[str, Any]], columns: Sequence[Sequence[str]]) -> Iterator[Line]:
    """The fields that were compared, and then the other columns, which meet only if they have the same name."""
    lines: dict[tuple[str, bool], tuple[list[str], list[str]]] = {}
    for side, table in enumerate((inputs[0], inputs[-1])):
        for name in columns[-side]:
            if (used := table["columns"].get(name)) or name != table["id"]:
                lines.setdefault((used["field"] if used else name, bool(used)), ([], []))[side].append(name)
    for name, compared in sorted(lines, key=lambda line: not line[1]):
        yield Line(name, lines[name, compared], compared)
