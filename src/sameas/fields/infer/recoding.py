"""Columns that say the same thing in other codes, as `OR` and `Oregon` do. Anchors show which code is which."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.fields.infer.anchors import Anchors
from sameas.fields.infer.columns import Draft
from sameas.fields.infer.groups import Group, Sides
from sameas.fields.infer.recognise import CATEGORY_VARIETY, MOST
from sameas.fields.rewriting import as_code

MOST_CODES = 100  # in a column's sample; a longer list is more than the anchors can fill in
WEAK = 0.15  # columns that anchors agree on less than this, as they are spelled, may be recoded or paired anew
FEWEST_ANCHORS = 50
PREDICTED = 0.75  # Cohen's kappa of a recoding, with each anchor left out of the vote on its own value

_CODED = ("category", "place", "text", "identifier", "sex")


class _Recoding(NamedTuple):
    bits: float  # of evidence, roughly, in an agreement
    sides: Sides
    side: int  # the one that is recoded
    codes: dict[str, str]


def pair_by_codes(groups: Sequence[list[Group]], matched: list[Sides], anchors: Anchors) -> list[Sides]:
    """The pairs, and further ones in which one column predicts the other. The first is recoded as the second."""
    paired = {column for sides in matched for side in sides for column in side.columns}
    spare = [[group for group in own if _is_coded(group) and group.lead not in paired] for own in groups]
    coded = [sides for sides in matched if all(map(_is_coded, sides))]
    weak = [sides for sides in coded if (any(spare) or not _share_codes(sides)) and anchors.gains(sides)[0] < WEAK]
    free = [own + [sides[side] for sides in weak] for side, own in enumerate(spare)]
    trials = [_recoding(sides, side, anchors) for sides in product(*free) for side in (0, 1)]
    chosen: list[Sides] = []
    for _, sides, side, codes in sorted(filter(None, trials), key=lambda trial: -trial.bits):
        if not any(group in taken for taken in chosen for group in sides):
            chosen.append(sides)
            column, other = sides[side].lead, sides[1 - side].lead
            column.recode, column.role, sides[side].kind = codes, other.role, sides[1 - side].kind
            column.learned = [*column.learned, f"in rows that are clearly alike, it predicts {other.name!r}"]
    return [sides for sides in matched if not any(group in taken for taken in chosen for group in sides)] + chosen


def _is_coded(group: Group) -> bool:
    column = group.lead
    if len(group.columns) > 1 or group.kind not in _CODED or column.wanted or column.stated.recode is not None:
        return False
    values = column.values
    return 1 < values.distinct <= MOST_CODES and values.variety <= CATEGORY_VARIETY and not values.separator


def _share_codes(sides: Sides) -> bool:
    one, other = (side.lead.values for side in sides)
    return all(side.kind == "sex" for side in sides) or max(one.share_among(other), other.share_among(one)) >= MOST


def _recoding(sides: Sides, side: int, anchors: Anchors) -> _Recoding | None:
    """Each value stands for the one that most of its anchors have in the other table, if at least two do."""
    column: Draft = sides[side].lead
    if column.role == "sex":
        return None
    texts = {"old": anchors.texts(side, column), "new": anchors.texts(1 - side, sides[1 - side].lead)}
    pairs = pl.DataFrame({name: as_code(own).replace("", None) for name, own in texts.items()}).drop_nulls()
    if pairs.height < FEWEST_ANCHORS:
        return None
    votes = pairs.group_by("old", "new").len().sort("old", "new")
    winners = votes.filter(2 * (pl.col("len") - 1) > pl.col("len").sum().over("old") - 1)
    recoded = pairs["old"].replace_strict(winners["old"], winners["new"], default=None, return_dtype=pl.String)
    shares = [own.rename("code").value_counts(normalize=True) for own in (recoded, pairs["new"])]
    by_chance = shares[0].join(shares[1], on="code").select(pl.col("proportion").dot("proportion_right")).item()
    kappa = (winners["len"].sum() / pairs.height - by_chance) / max(1 - by_chance, 1e-9)
    if kappa < PREDICTED:
        return None
    return _Recoding(round(-kappa * np.log2(by_chance), 6), sides, side, dict(winners.select("old", "new").iter_rows()))
