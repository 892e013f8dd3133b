"""The reviewers' answers, applied to the links and clusters of a run."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sameas.labels.constraints import separate
from sameas.labels.pairs import Labels
from sameas.labels.store import ENDS
from sameas.resolve.clusters import Resolved
from sameas.resolve.components import components
from sameas.result.links import cluster_table
from sameas.result.scored import link_ends, positions_of
from sameas.runtime.pairs import pack_pairs
from sameas.scoring.scorer import Scores
from sameas.settings.review import Undecided

DECISION = pl.col("decision")
MATCH, BY_REVIEWER = DECISION == "match", pl.col("decided_by") == "reviewer"


class Applied(NamedTuple):
    pairs: pl.DataFrame  # the links and the pairs that were answered, of which any may now be a non-match
    clusters: pl.DataFrame | None
    conflicts: pl.DataFrame  # `left_id`, `right_id` and `conflict`


def overlay(links: pl.DataFrame, answers: pl.DataFrame, undecided: Undecided) -> pl.DataFrame:
    """The links with the `answers` in place of the run's, and who each was `decided_by`."""
    pairs = links.join(
        answers.select(*ENDS, answer="decision"), ENDS, "full", coalesce=True, maintain_order="left_right"
    )
    answer = pl.col("answer")
    pairs = pairs.with_columns(
        probability=pl.when(answer == "match").then(1.0).otherwise("probability"),
        decision=answer.fill_null(DECISION),
        decided_by=pl.when(answer.is_null()).then(pl.lit("run")).otherwise(pl.lit("reviewer")),
    ).drop("answer")
    if undecided == "keep":
        return pairs
    likely = (DECISION == "review") & (pl.col("probability") > 0.5) & (undecided == "match")
    return _decide(_decide(pairs, likely, "match", "default"), DECISION == "review", "non-match", "default")


def settle_links(pairs: pl.DataFrame, run: dict[str, Any]) -> Applied:
    """A record that can have one partner keeps the one that a reviewer gave it.

    If the run only inferred that a table has no duplicates, two matches of one record both stay, and are reported.
    """
    cardinality, stated = run["outcome"].get("cardinality", ""), run["settings"].get("cardinality", "auto") != "auto"
    single = [
        end for end, one in zip(ENDS, (cardinality.endswith("one"), cardinality.startswith("one")), strict=True) if one
    ]

    def rivals(which: pl.Expr) -> pl.Expr:
        """Whether another pair of the same record is among `which`."""
        return pl.any_horizontal(False, *(which.sum().over(end) > which.cast(pl.UInt32) for end in single))

    confirmed = MATCH & BY_REVIEWER
    pairs = pairs.with_columns(opposed=rivals(confirmed))
    opposed = pl.col("opposed")
    open_ = (DECISION == "review") | MATCH & (pl.col("decided_by") == "default")
    pairs = _decide(pairs, opposed & open_, "non-match", "rival")
    fact = f"The link is {cardinality}, and a reviewer matched one of these records to another."
    outcome = pl.lit(" Both matches are kept.")
    if stated:
        outcome = (
            pl.when(BY_REVIEWER).then(pl.lit(" Both are back in review.")).otherwise(pl.lit(" This match is dropped."))
        )
    conflicts = pairs.filter(opposed & MATCH).select(*ENDS, conflict=fact + outcome)
    if stated:
        pairs = _decide(
            _decide(pairs, opposed & confirmed, "review", "conflict"), opposed & MATCH, "non-match", "rival"
        )
    return Applied(pairs.drop("opposed"), None, conflicts)


def settle_clusters(pairs: pl.DataFrame, clusters: pl.DataFrame, undecided: Undecided) -> Applied:
    """Matches join clusters. One that then holds a non-match grows again from its strongest links, as with labels."""
    if undecided != "non-match" and pairs.select((pl.col("decided_by") == "run").all()).item():
        return Applied(pairs, clusters, pairs.clear().select(*ENDS, conflict=pl.lit("")))
    ids = clusters["id"]
    left, right = link_ends(pairs, [ids])
    packed, before = pack_pairs(left, right), positions_of(clusters["cluster_id"], ids)
    facts = pairs.select(
        matched=MATCH,
        answered=BY_REVIEWER,
        chance=pl.when(~MATCH if undecided == "non-match" else DECISION == "non-match")
        .then(0.0)
        .otherwise("probability"),
        strength=pl.when(BY_REVIEWER).then(np.inf).otherwise(pl.coalesce("weight", "probability")),
    )
    matched, answered, chances, strengths = (column.to_numpy() for column in facts)
    joining = packed[matched & (answered | (undecided == "match"))]
    if undecided == "non-match":
        roots = components(len(ids), packed[matched & (answered | (before[left] == before[right]))])
    else:
        roots = components(len(ids), np.append(pack_pairs(np.arange(len(ids)), before), joining))
    weights = strengths.astype(np.float32)
    resolved = Resolved(Scores(packed, weights, weights), chances, strengths, roots)
    order = np.flatnonzero(answered)[np.argsort(packed[answered])]
    roots = separate(Labels(packed[order], matched[order]), resolved)

    pairs = pairs.with_columns(was=before[left] == before[right], now=roots[left] == roots[right])
    was, now = pl.col("was"), pl.col("now")
    broken = MATCH & BY_REVIEWER & ~now
    conflicts = _contradictions(
        pairs.with_columns(group=components(len(ids), packed[matched & answered])[left]), broken
    )
    pairs = _decide(pairs, broken, "review", "conflict")
    unanswered = ~pl.col("decided_by").is_in(["reviewer", "conflict"])
    pairs = _decide(pairs, unanswered & ~now & (was | MATCH), "non-match", "cluster")
    pairs = _decide(pairs, unanswered & now & ~was & ~MATCH, "match", "cluster")
    _, lowest, cluster = np.unique(roots, return_index=True, return_inverse=True)
    return Applied(pairs.drop("was", "now"), cluster_table(ids, lowest[cluster])[0], conflicts)


def _contradictions(pairs: pl.DataFrame, broken: pl.Expr) -> pl.DataFrame:
    """Each match that could not be kept, with a non-match among the records that reviewers' matches connect."""
    members = pairs.filter(BY_REVIEWER, MATCH).unpivot(ENDS, index="group").select("group", right_id="value").unique()
    denials = pairs.filter(BY_REVIEWER, ~MATCH).join(members, ["group", "right_id"], "semi", maintain_order="left")
    denials = denials.unique("group", keep="first").select("group", a="left_id", b="right_id")
    words = "Matches by reviewers connect {} and {}, which a reviewer said are different. This one is back in review."
    found = pairs.filter(broken).join(denials, "group", "left", maintain_order="left")
    return found.select(*ENDS, conflict=pl.format(words, "a", "b"))


def _decide(pairs: pl.DataFrame, which: pl.Expr, decision: str, by: str) -> pl.DataFrame:
    return pairs.with_columns(
        decision=pl.when(which).then(pl.lit(decision)).otherwise(DECISION),
        decided_by=pl.when(which).then(pl.lit(by)).otherwise("decided_by"),
    )
