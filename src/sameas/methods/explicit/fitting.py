"""Learn whatever an explicit model leaves open: u, then m, then the share of pairs that match.

Until they are handed back, probabilities are listed as the estimators list them, from disagreement up.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.labels.pairs import Labels
from sameas.methods.explicit.binding import Binding
from sameas.methods.explicit.frequencies import Tally
from sameas.methods.explicit.rules import BATCH, RuleSet
from sameas.model.constraints import shrunk
from sameas.model.estimators import Estimate, three_class_em, two_class_em
from sameas.model.estimators.given import read_levels
from sameas.model.estimators.latent import ITERATIONS, START_SHARE
from sameas.model.estimators.mixture import EVEN_PAIRS
from sameas.model.estimators.patterns import COUNT, LABEL
from sameas.model.estimators.start import AGREEMENT
from sameas.model.stated import Learned, Term, level_names
from sameas.resolve.clusters import log_odds_of
from sameas.runtime.arrays import Array, Bools, Floats, Ints
from sameas.runtime.codes import MISSING, scramble
from sameas.runtime.pairs import unpack_pairs
from sameas.runtime.threads import in_batches
from sameas.settings.conditions import rule_name
from sameas.settings.explicit import Explicit

Levels = dict[str, Floats]
MOST_SHARE = 0.99  # a prior that is worked out from counts stays below this, so that its odds are finite
DRIFTED = 3  # times the prior's matches; a guessed recall is seldom wrong by so much
_LEVEL_NUMBERS = re.compile(r"level \d+(, \d+)*")


def fit(binding: Binding, tallies: Mapping[str, Tally], labels: Labels) -> tuple[Learned, list[str]]:
    """The m, u and prior that an explicit model leaves open, learned from the records; and any warnings."""
    fitter = _Fitter(binding, labels)
    if binding.explicit.u_from == "blocking":
        fitter.learn_among_blocked()
    else:
        fitter.sample_u()
        fitter.train_in_blocks()
        fitter.learn_the_rest()
    terms = {}
    for name, levels in level_names(binding.explicit).items():
        m, u = fitter.m[name][::-1].tolist(), fitter.u[name][::-1].tolist()
        terms[name] = Term(levels, m, u, u)
        if tally := tallies.get(name):
            # A u that does not come from random pairs keeps its size, and the frequencies only share it out.
            own = binding.explicit.u_from == "sample" and binding.explicit.comparisons[name].u is None
            terms[name] = Term(levels, m, u, [1.0 if own else u[0] / tally.agreement(), *u[1:]], *tally[1:])
    assert fitter.share is not None
    return Learned(terms, fitter.share, fitter.blocking_bits, fitter.fits), fitter.warnings


class _Fitter:
    def __init__(self, binding: Binding, labels: Labels) -> None:
        self._binding, self._labels, self._explicit = binding, labels, binding.explicit
        self._names, self._pairs = list(binding.level_sets), max(binding.pair_count, 1)
        self._start_m = {
            name: np.append(np.full(len(one.levels), (1 - AGREEMENT) / len(one.levels)), AGREEMENT)
            for name, one in self._explicit.comparisons.items()
        } | _stated(self._explicit, "start_m")
        self._iterations = self._explicit.iterations or ITERATIONS
        self._start_u = _stated(self._explicit, "start_u")
        self.m, self.u = _stated(self._explicit, "m"), _stated(self._explicit, "u")
        self.fits: list[dict[str, Any]] = []
        self.warnings: list[str] = []
        self.share, self.blocking_bits = self._prior(), 0.0

    def sample_u(self) -> None:
        if not (names := [name for name in self._names if name not in self.u]):
            return
        for name, counts in sample_levels(self._binding, names).items():
            self.u[name] = shrunk(counts, np.full(len(counts), 1 / len(counts)), EVEN_PAIRS * len(counts))
            guessed = counts[::-1] == 0
            guessed[0] &= not self._explicit.comparisons[name].weighs_frequency  # whose u is the value's own
            if unseen := np.array(level_names(self._explicit)[name])[guessed].tolist():
                self.warnings.append(
                    f"No sampled pair has the level {', '.join(map(repr, unseen))} of {name!r}, so its u is only a "
                    "guess. Raise sample_pairs, state u, or drop the level."
                )

    def train_in_blocks(self) -> None:
        """Takes the median over the rules, so that one in which EM drifts does little harm."""
        fixed_u = self.u if self._explicit.u_from == "sample" else _stated(self._explicit, "u")
        found: list[Estimate] = []
        for rule, rules in zip(self._explicit.rules("training"), self._binding.training, strict=True):
            names, title = self._binding.untouched_by(rule), f"the training rule {rule_name(rule)}"
            if all(name in self.m and name in fixed_u for name in names):
                raise InputError(f"{title} leaves no comparison to learn. Remove it, or block on other fields.")
            patterns = count_patterns(self._binding, rules, names, self._labels, all_=False)
            if not (pairs := float(patterns[COUNT].sum())):
                self.warnings.append(f"No pair passes {title}, so nothing is learned from it.")
                continue
            share = min(self.share * self._pairs / pairs, 0.5) if self.share else START_SHARE
            estimate = two_class_em(
                patterns,
                start_m=_only(self._start_m, names),
                start_u=_only(self.u | self._start_u, names),
                start_share=share,
                fixed_share=share if self._explicit.hold_prior else None,
                fixed_m=_only(self.m, names),
                iterations=self._iterations,
                fixed_u=_only(fixed_u, names),
            )
            found.append(self._noted(title, estimate, pairs))
            if self.share and estimate.share * pairs > DRIFTED * self.share * self._pairs:
                self.warnings.append(
                    f"EM on {title} found {estimate.share * pairs:,.0f} matches, and the prior allows "
                    f"{self.share * self._pairs:,.0f} in all, so it has probably drifted to look-alikes. "
                    "Tighten the rule, fix some m, or state hold_prior."
                )
        self.m = _medians([one.m for one in found]) | self.m
        self.u |= _medians([one.u for one in found]) | fixed_u

    def learn_the_rest(self) -> None:
        """One EM over all pairs, in which those that blocking leaves out are non-matches."""
        if self.share is not None and len(self.m) == len(self._names):
            return
        patterns = count_patterns(self._binding, self._binding.candidates, self._names, self._labels, all_=True)
        rest = {**dict.fromkeys(self._names, MISSING), LABEL: 0, COUNT: max(self._pairs - patterns[COUNT].sum(), 0.5)}
        estimate = two_class_em(
            pl.concat([patterns, pl.DataFrame([rest], patterns.schema)]),
            start_m=self._start_m,
            start_share=min(1 / max(len(self._binding.records), 1), START_SHARE),
            fixed_m=self.m,
            iterations=self._iterations,
            fixed_u=self.u,
            fixed_share=self.share,
        )
        self._noted("all pairs", estimate, self._pairs)
        self.m, self.share = estimate.m | self.m, self.share or estimate.share

    def learn_among_blocked(self) -> None:
        """The classic way: m, u and the share of matches all describe the pairs that blocking lets through."""
        patterns = count_patterns(self._binding, self._binding.candidates, self._names, self._labels, all_=False)
        if not (pairs := float(patterns[COUNT].sum())):
            raise InputError("no pair passes the blocking rules, so there is nothing to learn from. Loosen them.")
        share = None if self.share is None else min(self.share * self._pairs / pairs, MOST_SHARE)
        if household := [name for name, one in self._explicit.comparisons.items() if one.household]:
            estimate = three_class_em(
                patterns,
                household=household,
                start_m=self._start_m,
                start_housemates=_stated(self._explicit, "start_housemates"),
                start_strangers=self._start_u,
                fixed_m=self.m,
                iterations=self._iterations,
            )
        else:
            estimate = two_class_em(
                patterns,
                start_m=self._start_m,
                start_u=self._start_u,
                fixed_m=self.m,
                iterations=self._iterations,
                fixed_u=self.u,
                fixed_share=share,
            )
        self._noted("the blocked pairs", estimate, pairs)
        share = share or estimate.share
        self.m, self.u, self.share = estimate.m, estimate.u, share * pairs / self._pairs
        self.blocking_bits = log_odds_of(share) - log_odds_of(self.share)

    def _prior(self) -> float | None:
        if self._explicit.prior_recall is None:
            return self._explicit.prior
        found = sum(self._binding.prior_rules.visit(lambda a, b: float(self._binding.records.row_pairs(a, b).sum())))
        if not found:
            raise InputError("no pair passes prior_rules, so they give no prior. Loosen them, or state the prior.")
        if (share := found / self._explicit.prior_recall / self._pairs) > MOST_SHARE:
            raise InputError(
                f"prior_rules pass {found:,.0f} of {self._pairs:,} pairs, so with this prior_recall nearly every pair "
                "would match. Tighten the rules, or raise the recall."
            )
        return share

    def _noted(self, title: str, estimate: Estimate, pairs: float) -> Estimate:
        by_class = {
            kind: {name: levels[::-1].tolist() for name, levels in estimate.levels(kind).items()}
            for kind in estimate.classes
        }
        self.fits.append(
            {
                "on": title,
                "pairs": round(pairs),
                "shares": estimate.shares,
                "levels": by_class,
                "iterations": estimate.iterations,
                "converged": estimate.converged,
            }
        )
        # The estimators number levels the other way, so their numbers would mislead here.
        self.warnings += [f"EM on {title}: {_LEVEL_NUMBERS.sub('some level', text)}" for text in estimate.warnings]
        return estimate


def _stated(explicit: Explicit, setting: str) -> Levels:
    given = {name: getattr(one, setting) for name, one in explicit.comparisons.items()}
    levels = read_levels(setting, {name: shares for name, shares in given.items() if shares is not None})
    return {name: own[::-1] if isinstance(given[name], tuple) else own for name, own in levels.items()}


def _only(levels: Levels, names: Sequence[str]) -> Levels:
    return {name: own for name, own in levels.items() if name in names}


def _medians(estimates: Sequence[Levels]) -> Levels:
    names = dict.fromkeys(name for levels in estimates for name in levels)
    medians = {name: np.median([levels[name] for levels in estimates if name in levels], axis=0) for name in names}
    return {name: own / own.sum() for name, own in medians.items()}


def count_patterns(
    binding: Binding, rules: RuleSet, names: Sequence[str], labels: Labels, *, all_: bool
) -> pl.DataFrame:
    """The patterns of the pairs of rows that pass the rules. With `all_`, also of the labelled pairs that do not."""
    parts = rules.visit(lambda a, b: _tally(binding, names, a, b, binding.records.row_pairs(a, b)))
    left, right = unpack_pairs(labels.pairs)
    inside = rules.holds(left, right).astype(np.float64)
    parts += [
        _tally(binding, names, left, right, -inside),
        _tally(binding, names, left, right, np.maximum(inside, all_), labels.matches),
    ]
    return _merged(pl.concat(parts), names).filter(pl.col(COUNT) > 0).sort(*names, LABEL)


def sample_levels(binding: Binding, names: Sequence[str]) -> dict[str, Floats]:
    """How many random pairs of rows fall in each level. Where the sample would not be smaller, every pair is taken."""
    records, explicit = binding.records, binding.explicit
    rows = np.sort(records.record_of)  # so that the order of the input changes nothing
    height = len(records.ids[0])
    width, split = (len(rows) - height, height) if records.linking else (height, 0)
    whole = height * width <= explicit.sample_pairs
    sizes = [len(explicit.comparisons[name].levels) + 1 for name in names]

    def count(batch: slice) -> list[Array]:
        places = np.arange(batch.start, batch.stop)
        if not whole:
            draws = scramble(scramble(places) + np.uint64(explicit.seed))
            places = (draws % np.uint64(height * width)).astype(np.int64)
        a, b = places // width, split + places % width
        levels = binding.compare(rows[a[a != b]], rows[b[a != b]], names).levels
        return [np.bincount(own + 1, minlength=size + 1)[:0:-1] for own, size in zip(levels, sizes, strict=True)]

    batches = in_batches(count, min(height * width, explicit.sample_pairs), BATCH)
    return {name: sum((batch[row] for batch in batches), np.zeros(sizes[row])) for row, name in enumerate(names)}


def _tally(
    binding: Binding, names: Sequence[str], left: Ints, right: Ints, counts: Floats, answers: Bools | None = None
) -> pl.DataFrame:
    """The estimators number levels from disagreement up, which is the other way from the settings."""
    columns: dict[str, Array] = {
        name: np.where(levels == MISSING, levels, len(binding.explicit.comparisons[name].levels) - levels)
        for name, levels in zip(names, binding.compare(left, right, names).levels, strict=True)
    }
    columns[LABEL] = np.full(len(left), MISSING, np.int8) if answers is None else answers.astype(np.int8)
    return _merged(pl.DataFrame(columns | {COUNT: counts}), names)


def _merged(patterns: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    return patterns.group_by(*names, LABEL).agg(pl.col(COUNT).sum())
