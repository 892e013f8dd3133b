"""The cases of a link or a deduplication, from its review set."""

from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import polars as pl

from sameas.files.result_tables import check_whole, read_csv
from sameas.labels.seen import seen_now
from sameas.labels.store import ENDS, STORE_FILE
from sameas.result.explanation import MISSING_LEVEL, Explanation
from sameas.result.review_set import BITS, FELLOWS, LEVEL, RIVALS, ReviewSet
from sameas.result.storing import reading_result
from sameas.review.cases import CASE, Cases, Line, Other

REMOTE = 0.001  # the probability below which another partner is no rival, unless the evidence alone is for it


class LinkedCases(Cases):
    def __init__(self, folder: Path, run: dict[str, Any], review_set: ReviewSet) -> None:
        super().__init__(folder, run, folder / STORE_FILE)
        self._set, self.strata = review_set, review_set.legend["strata"]
        stratum = pl.col("stratum")
        queue = pl.when(stratum == "review").then(stratum).when(stratum.is_not_null()).then(pl.lit("samples"))
        pairs = review_set.pairs.select(*ENDS, "probability", "weight", "decision", stratum, queue=queue)
        self.pairs = pairs.with_row_index("case")
        likely = self.pairs.filter((pl.col("probability") >= REMOTE) | (pl.col("weight") > 0))
        likely = likely.sort("probability", "weight", descending=True, nulls_last=True, maintain_order=True)
        self._likely = likely.select(CASE, *ENDS)
        self.lines = list(_lines(run["inputs"], [own["values"].struct.fields for own in review_set.records]))
        self._texts = [_texts(own, self.lines, side) for side, own in enumerate(review_set.records)]
        names = [PureWindowsPath(table["name"]).name for table in run["inputs"]]
        self.titles = names[0], names[-1]
        self._clusters = None
        if self.job == "dedupe":
            with reading_result(folder):
                clusters = read_csv(folder / "clusters.csv").select("id", "cluster_id")
                check_whole(folder / "clusters.csv", clusters.height, run)
            # A cluster is named after a member, and most records stand alone: only the others need to be searched.
            joined = clusters.filter(pl.col("id") != pl.col("cluster_id"))
            sizes = joined["cluster_id"].value_counts(name="others")
            kept = review_set.records[0].select(pl.col("id").unique(maintain_order=True))
            kept = kept.join(joined, "id", "left", maintain_order="left").with_columns(
                cluster_id=pl.coalesce("cluster_id", "id")
            )
            self._clusters = kept.join(sizes, "cluster_id", "left", maintain_order="left").fill_null(0).rechunk()

    def seen(self, pairs: pl.DataFrame) -> pl.Series:
        return seen_now(pairs, self._set.records)

    def texts(self, pairs: pl.DataFrame, side: int) -> pl.DataFrame:
        return self._texts_of(pairs[ENDS[side]].to_list(), side)

    def other_texts(self, others: Sequence[Other], side: int) -> pl.DataFrame:
        return self._texts_of([other.id for other in others], side)

    def _texts_of(self, ids: Sequence[str], side: int) -> pl.DataFrame:
        row_of, texts = self._texts[-side]
        return texts[pl.Series([row_of[id] for id in ids], dtype=pl.UInt32)]

    def explain(self, case: int) -> Explanation:
        return self._set.explain(*self.pairs.select(ENDS).row(case))

    def evidence(self, pairs: pl.DataFrame) -> pl.Series:
        reasons = self._set.pairs[pairs["case"]]

        def term(name: str) -> pl.Expr:
            level = pl.col(LEVEL + name).cast(pl.String)
            bits = pl.format(" ({})", pl.col(BITS + name).cast(pl.Float64).round(1)) if BITS + name in reasons else ""
            return pl.when(level != MISSING_LEVEL).then(f"{name}: " + level + bits)

        terms = map(term, self._set.legend["terms"])
        return reasons.select(pl.concat_str(terms, separator="; ", ignore_nulls=True)).to_series()

    def rivals(self, case: int) -> list[Other]:
        ids, found = self.pairs.select(ENDS).row(case), list[Other]()
        near = self._likely.filter(pl.col("left_id").is_in(ids) | pl.col("right_id").is_in(ids), case != CASE).rows()
        for side, id in enumerate(ids):
            ends = (0, 1) if self.job == "dedupe" else (side,)
            own = [Other(1 - side, pair[1 - end], number) for number, *pair in near for end in ends if pair[end] == id]
            found += own[:RIVALS]
        return found

    def fellows(self, case: int, side: int) -> tuple[list[Other], int]:
        if self._clusters is None:
            return [], 0
        ids = self.pairs.select(ENDS).row(case)
        _, cluster, others = self._clusters.filter(id=ids[side]).row(0)
        members = self._clusters.filter(cluster_id=cluster)["id"].head(FELLOWS + 2).to_list()
        together = self._clusters.filter(id=ids[1 - side])["cluster_id"][0] == cluster
        return [Other(side, id) for id in members if id not in ids][:FELLOWS], others - together


def _lines(inputs: Sequence[dict[str, Any]], columns: Sequence[Sequence[str]]) -> Iterator[Line]:
    """The fields that were compared, and then the other columns, which meet only if they have the same name."""
    lines: dict[tuple[str, bool], tuple[list[str], list[str]]] = {}
    for side, table in enumerate((inputs[0], inputs[-1])):
        for name in columns[-side]:
            if (used := table["columns"].get(name)) or name != table["id"]:
                lines.setdefault((used["field"] if used else name, bool(used)), ([], []))[side].append(name)
    for name, compared in sorted(lines, key=lambda line: not line[1]):
        yield Line(name, lines[name, compared], compared)


def _texts(records: pl.DataFrame, lines: Sequence[Line], side: int) -> tuple[dict[str, int], pl.DataFrame]:
    """The row of each id, and its text on each line. Rows that share an id stand together."""
    cells = records["values"].struct.unnest().with_columns(pl.col(pl.List(pl.String)).list.join(" | "))
    joined = (pl.concat_str(line.columns[side] or pl.lit(""), separator=" ", ignore_nulls=True) for line in lines)
    texts = cells.select(records["id"], *(text.alias(str(number)) for number, text in enumerate(joined)))
    if texts["id"].is_duplicated().any():
        texts = texts.group_by("id").agg(pl.all().replace("", None).unique(maintain_order=True).str.join(" | "))
    return dict(zip(texts["id"].to_list(), range(texts.height), strict=True)), texts.drop("id").fill_null("").rechunk()
