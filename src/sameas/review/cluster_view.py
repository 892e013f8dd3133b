"""Clusters as one table, and the decisions on pairs that a reviewer's grouping of its rows amounts to."""

from collections.abc import Sequence
from functools import cache

import polars as pl

from sameas.errors import InputError
from sameas.labels.store import ENDS
from sameas.review.catalogue import ID, KEY
from sameas.review.differences import Pieces, mark_differences
from sameas.review.ledger import Ledger
from sameas.review.linked_cases import LinkedCases, among, in_order, touching
from sameas.review.pair_view import Data, describe_decisions
lazy from sameas.review.applying import overlay, settle_clusters

MOST_ROWS = 100  # of a table: as many as a cluster lists every pair for
NEARBY = 5  # records outside the table that are offered for it


def members_of(ledger: Ledger, cases: LinkedCases, ids: Sequence[str]) -> pl.DataFrame:
    """`id` and `cluster_id` for the run's clusters of these records, and for those that reviewers joined to them."""
    matches = ledger.verdicts.filter(decision="match")
    while True:
        members = cases.catalogue.clusters(ids)
        ids = members["id"].to_list()
        joined = matches.filter(touching(ids), ~among(ids))
        if joined.is_empty():
            return members
        ids += [*joined["left_id"], *joined["right_id"]]


def describe_cluster(ledger: Ledger, cases: LinkedCases, ids: Sequence[str], members: pl.DataFrame) -> Data:
    """The `members` in their groups as they stand. If they are many, those asked for and those in doubt come first."""
    every = members["id"].to_list()
    near = cases.pairs.filter(touching(every)).sort("probability", descending=True, nulls_last=True)
    doubts = near.filter(among(every), queue="review").join(ledger.verdicts, "case", "anti", maintain_order="left")
    shown = cases.at_hand(list(dict.fromkeys([*ids, *doubts["left_id"], *doubts["right_id"], *every]))[:MOST_ROWS], 0)
    if not shown:
        raise InputError(f"no record has the id {ids[0]!r}. Load the page again." if ids else "no record is chosen.")
    groups = _groups(ledger, cases, members).filter(ID.is_in(shown))
    cells = cases.filled_columns(groups["id"].to_list(), 0).drop(KEY)
    usual = [str(column.filter(column != "").mode().min()) for column in cells]
    mark = cache(mark_differences)

    def marked(texts: Sequence[str]) -> list[Pieces]:
        return [mark(text, common)[0] for text, common in zip(texts, usual, strict=True)]

    inside = near.filter(among(shown), pl.col("probability").is_not_null())
    links = _first_pairs(pl.concat([doubts.filter(among(shown)), inside]))
    outside = _first_pairs(near.filter(~among(every), pl.col("decision") != "non-match"))
    nearby = cases.at_hand([id for id in outside if id not in every][:NEARBY], 0)
    return {
        "ids": list(ids),
        "columns": cells.columns,
        "rows": [
            {"id": id, "group": group, "values": marked(texts), "link": links.get(id)}
            for (id, group), texts in zip(groups.rows(), cells.rows() or [()] * groups.height, strict=True)
        ],
        "hidden": len(every) - len(shown),
        "doubts": doubts.filter(among(shown))["case"].to_list(),
        "decisions": describe_decisions(ledger.standing(ledger.verdicts.filter(among(shown)))),
        "nearby": [
            {"id": id, "values": marked(texts), "link": outside[id]}
            for id, texts in zip(nearby, cases.columns(nearby, 0).select(cells.columns).rows(), strict=False)
        ],
    }


def answers_for(ledger: Ledger, cases: LinkedCases, groups: Sequence[Sequence[str]], *, sure: bool) -> pl.DataFrame:
    """The cases, each with its `answer`, that make `finalise` give these groups and leave nothing open among them.

    Matches tie each group together, and one non-match parts each two. If not `sure`, the open pairs are unsure.
    """
    rows = pl.DataFrame({"id": groups}, {"id": pl.List(pl.String)}).with_row_index("group").explode("id").drop_nulls()
    ids = rows["id"].to_list()
    if not 1 < len(cases.at_hand(ids, 0)) == len(ids) == len(set(ids)) <= MOST_ROWS:
        raise InputError(f"a table to decide must have from 2 to {MOST_ROWS} different records of the result.")
    rows = rows.join(cases.catalogue.clusters(ids), "id", maintain_order="left")
    # Most ties stay within a cluster of the run, whose pairs are already scored.
    near, head = ID.first().over("group", "cluster_id"), ID.first().over("group")
    ties = rows.select(left_id=ID, right_id=pl.when(near != ID).then(near).otherwise(head))
    heads = rows.select(left_id=head.unique())
    needed = in_order(pl.concat([ties, heads.join(heads.select(right_id="left_id"), how="cross")]))
    open_, decided = cases.pairs.filter(among(ids), queue="review"), ledger.verdicts.filter(among(ids))
    if not sure:
        open_ = open_.join(decided.filter(pl.col("decision") != "unsure"), "case", "anti")
        return (open_ if open_.height else cases.cases_of(needed).head(1)).with_columns(answer=pl.lit("unsure"))
    left, right = (pl.col(end).replace_strict(rows["id"], rows["group"]) for end in ENDS)
    pairs = cases.cases_of(pl.concat([own.select(ENDS) for own in (needed, open_, decided)]))
    return pairs.with_columns(answer=pl.when(left == right).then(pl.lit("match")).otherwise(pl.lit("non-match")))


def _groups(ledger: Ledger, cases: LinkedCases, members: pl.DataFrame) -> pl.DataFrame:
    """The `id` and `group` of each member as `finalise` would have them, from the largest group, which is 1."""
    ids = members["id"].to_list()
    if (answers := ledger.verdicts.filter(among(ids), pl.col("decision") != "unsure")).height:
        pairs = overlay(cases.catalogue.result.links.filter(among(ids)), answers, "keep")
        settled = settle_clusters(pairs, members, "keep").clusters
        members = members if settled is None else settled
    members = members.sort(-pl.len().over("cluster_id").cast(pl.Int64), "cluster_id", maintain_order=True)
    return members.select(ID, group=pl.col("cluster_id").rle_id() + 1)


def _first_pairs(pairs: pl.DataFrame) -> dict[str, Data]:
    """For each record, the first of these cases that it is in."""
    ends = pairs.select("case", "probability", id=pl.concat_list(ENDS)).explode("id").drop_nulls("id")
    return {row.pop("id"): row for row in ends.unique("id", keep="first", maintain_order=True).to_dicts()}
