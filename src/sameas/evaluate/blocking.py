"""How many of the true pairs a search for candidates keeps."""

from dataclasses import dataclass

from sameas.evaluate.metrics import count_matches, judge_links
from sameas.evaluate.truth import Truth, read_truth
from sameas.files.tables import Source
from sameas.settings.checks import check_number


@dataclass(frozen=True)
class BlockingMetrics:
    candidates: int
    kept: int
    """True pairs among the candidates."""
    lost: int
    recall: float
    """The share of the true pairs that are kept, also called pair completeness."""
    reduction_ratio: float | None
    """The share of all pairs that need not be compared. None unless their number was given."""


def blocking_recall(
    candidates: Source, truth: Source | Truth, *, all_pairs: int | None = None, dedupe: bool | None = None
) -> BlockingMetrics:
    """Judge a table of candidate pairs, `left_id,right_id`. `all_pairs` is the size of the cross product.

    A result's links are only some of its candidates, so for them this is a lower bound on the blocking recall.

    >>> import polars as pl
    >>> truth = pl.DataFrame({"left_id": ["a", "b"], "right_id": ["x", "y"]})
    >>> blocking_recall(pl.DataFrame({"left_id": ["a", "a"], "right_id": ["x", "y"]}), truth, all_pairs=8)
    BlockingMetrics(candidates=2, kept=1, lost=1, recall=0.5, reduction_ratio=0.75)
    """
    truth = read_truth(truth, dedupe=dedupe)
    judged = judge_links(candidates, truth)
    found = count_matches(judged, truth)
    if all_pairs is not None:
        check_number("all_pairs", all_pairs, max(judged.height, 1), float("inf"))
    reduction = None if all_pairs is None else 1 - judged.height / all_pairs
    return BlockingMetrics(judged.height, found.correct, found.missed, found.recall, reduction)
