"""Fit the worth of each measure of two names' resemblance to labelled links, and report it on sets left out of the fit.

    python scripts/name_worths.py FOLDER... [--write]

A folder holds left.csv, right.csv and truth.csv (left_id,right_id), and has a name as its only identifying field. The
fit is a conditional logistic regression: each record chooses among its candidates and no partner, with a constant for
each set. Every set counts the same.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from sameas.blocking.similar_names import SimilarNames
from sameas.fields.records import prepare
from sameas.fields.tokens.resemblance import CONSTANT, MEASURES, WORTH, WORTHS_FILE
from sameas.fields.tokens.tokens import Tokens
from sameas.jobs.reading import read_and_plan
from sameas.resolve.ranks import QueryPairs
from sameas.runtime.pairs import pack_pairs
from sameas.settings.options import Settings

# Too few labelled pairs show these, so they keep the worths that the file gives them.
BY_HAND = ("numbers differ", "sibling", "further names")
FITTED = np.array([name not in (*BY_HAND, "constant") for name in MEASURES])
RECORDS, SPREAD, STEPS = 1000, 3.0, 12  # that each set counts for; of the prior around 0, in bits; of Newton's method


class Labelled(NamedTuple):
    name: str
    contests: QueryPairs
    measures: np.ndarray
    true: np.ndarray
    partnered: int  # the records that have a partner, whether or not the search found it


def load(folder: Path) -> Labelled:
    tables, plan = read_and_plan([folder / "left.csv", folder / "right.csv"], Settings(), None, None)
    records = prepare(tables, plan, as_words=plan.only_name)
    field = next(field for field in records.fields if isinstance(field, Tokens))
    truth, firsts = pl.read_csv(folder / "truth.csv", infer_schema=False), (0, len(records.ids[0]))
    ends = [
        records.record_of[first + truth[column].replace_strict(ids, range(len(ids))).to_numpy()]
        for column, ids, first in zip(("left_id", "right_id"), records.ids, firsts, strict=True)
    ]
    asking = int(len(set(ends[1])) >= len(set(ends[0])))
    asks = np.repeat([0, 1], records.sizes) == asking
    contests = QueryPairs(*SimilarNames(field, ~asks).find(asks))
    true = np.isin(pack_pairs(*contests), pack_pairs(*ends))
    measures = field.resemble_all(*contests).measures.astype(np.float64)
    return Labelled(folder.name, contests, measures, true, len(set(ends[asking])))


def fit(sets: list[Labelled]) -> np.ndarray:
    """The worths, with the mean of the sets' constants."""
    size = int(FITTED.sum())
    found, prior = np.zeros(size + len(sets)), np.append(np.full(size, SPREAD**-2), np.full(len(sets), 1e-3))
    for _ in range(STEPS):
        slope, curvature = -prior * found, np.diag(prior)
        for at, one in enumerate(sets):
            design = np.hstack([one.measures[:, FITTED], np.eye(len(sets))[[at] * len(one.true)]])
            by_hand = np.isin(list(MEASURES), BY_HAND)
            odds = np.exp2((design @ found + one.measures @ (WORTH * by_hand)).clip(max=60))
            chances = odds / (1 + one.contests.reduce(np.add, odds))
            wanted = one.true / one.contests.reduce(np.add, one.true.astype(float)).clip(1)
            means = np.add.reduceat(design * chances[:, None], one.contests.starts())
            weight = RECORDS / len(means) * np.log(2)
            slope += weight * (wanted - chances) @ design
            curvature += weight * np.log(2) * ((design.T * chances) @ design - means.T @ means)
        step = np.linalg.solve(curvature, slope)
        found += step * min(1, 4 / np.abs(step).max())
    worths = WORTH.astype(np.float64)
    worths[FITTED], worths[CONSTANT] = found[:size], found[size:].mean()
    return worths.round(1)


def best_f1(one: Labelled, worths: np.ndarray) -> float:
    """Of each record's best candidate, at the best cut-off."""
    scores = one.measures @ worths
    best = one.contests.leaders(scores)[one.contests.starts()]
    right = np.cumsum(one.true[best][np.argsort(-scores[best])])
    return float((2 * right / (np.arange(len(right)) + 1 + one.partnered)).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the shipped worths")
    arguments = parser.parse_args()
    sets = [load(folder) for folder in arguments.folders]
    worths = fit(sets)
    print(f"{'F1 at the best cut-off':28}{'shipped':>9}{'fitted':>9}{'left out':>9}")
    for one in sets:
        without = fit([other for other in sets if other is not one])
        print(f"{one.name:28}" + "".join(f"{best_f1(one, own):9.3f}" for own in (WORTH, worths, without)), flush=True)
    table = pl.read_csv(WORTHS_FILE, comment_prefix="#").with_columns(worth=worths)
    print(table.select("measure", "worth").write_csv())
    if arguments.write:
        source = f"# Made by scripts/name_worths.py from {len(sets)} labelled sets. The worths are in bits.\n"
        WORTHS_FILE.write_text(source + table.write_csv(), encoding="utf-8")


if __name__ == "__main__":
    main()
