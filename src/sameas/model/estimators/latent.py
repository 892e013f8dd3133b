"""The estimators that run on EM: two classes, three classes, and classes known from labels."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from sameas.errors import InputError
from sameas.files.tables import Source
from sameas.model.estimators.estimate import TWO_CLASSES, Estimate
from sameas.model.estimators.given import Given, check_shares, read_levels
from sameas.model.estimators.mixture import fit_patterns
from sameas.model.estimators.patterns import LABEL, read_patterns
from sameas.model.estimators.start import Among, Guess, prepare
from sameas.settings.checks import check_choice, refuse

ITERATIONS = 5000  # a round over a few hundred patterns is cheap, and weak fields need thousands
START_SHARE = 0.05


def two_class_em(
    patterns: Source,
    *,
    start_m: Given | None = None,
    start_u: Given | None = None,
    start_share: float = START_SHARE,
    fixed_m: Given | None = None,
    fixed_u: Given | None = None,
    fixed_share: float | None = None,
    interactions: Sequence[Sequence[str]] = (),
    interactions_among: Among = "all",
    by: str | None = None,
    iterations: int = ITERATIONS,
) -> Estimate:
    """Split pairs into matches and non-matches by maximum likelihood.

    `patterns` has a column of levels for each field: 0 for disagreement, higher for closer agreement, and -1 or null
    for missing. A column `count` says how many pairs a row stands for. A column `label` (1, 0, or -1 or null for
    unknown) holds those pairs in their class, which makes the fit semi-supervised.

    Starting and fixed values may name any of the fields. Each of the `interactions` names fields that depend on one
    another within a class. `by` names a column of groups, each with its own m and share of matches.

    >>> m, u = {"name": 0.9, "born": 0.8, "town": 0.7}, {"name": 0.01, "born": 0.1, "town": 0.2}
    >>> every = Estimate.given(m=m, u=u, share=0.1).all_patterns()
    >>> print(two_class_em(every.select(*m, count=1e5 * pl.col("m") + 9e5 * pl.col("u"))))
    match 0.1, non-match 0.9
    name: m [0.1, 0.9], u [0.99, 0.01]
    born: m [0.2, 0.8], u [0.9, 0.1]
    town: m [0.3, 0.7], u [0.8, 0.2]
    """
    _check_iterations(iterations)
    share = start_share if fixed_share is None else fixed_share
    check_shares("start_share" if fixed_share is None else "fixed_share", [share])
    read = read_patterns(patterns, by=by).merged()
    guesses = [
        Guess("match", share, read.fields, read_levels("start_m", start_m), read_levels("fixed_m", fixed_m)),
        Guess("non-match", 1 - share, (), read_levels("start_u", start_u), read_levels("fixed_u", fixed_u)),
    ]
    start, freedom = prepare(read, guesses, interactions, interactions_among, fixed_share is None)
    return fit_patterns(start, read, freedom, iterations)


def three_class_em(
    patterns: Source,
    *,
    household: Sequence[str] = (),
    start_m: Given | None = None,
    start_housemates: Given | None = None,
    start_strangers: Given | None = None,
    start_shares: tuple[float, float] = (START_SHARE, START_SHARE),
    fixed_m: Given | None = None,
    fixed_housemates: Given | None = None,
    fixed_strangers: Given | None = None,
    interactions: Sequence[Sequence[str]] = (),
    interactions_among: Among = "all",
    by: str | None = None,
    iterations: int = ITERATIONS,
) -> Estimate:
    """Split pairs into matches, housemates and strangers. The estimate's `u` pools the last two.

    Where households agree on several fields, two classes tend to find households and not persons. `household` names
    those fields, which start as agreeing among housemates. `start_shares` are those of matches and housemates. The
    rest is as in `two_class_em`; a pair labelled 0 may be of either class of non-matches.

    >>> home = ["surname", "street", "phone"]
    >>> same = dict.fromkeys([*home, "name", "age", "sex"], 0.9)
    >>> apart = dict.fromkeys(same, 0.1)
    >>> every = Estimate.given(m=same, u=apart, share=0.5).all_patterns()
    >>> mates = Estimate.given(m=apart | dict.fromkeys(home, 0.9), u=apart, share=0.5).all_patterns()["m"]
    >>> counts = every.select(*same, count=1e5 * pl.col("m") + 2e5 * mates + 7e5 * pl.col("u"))
    >>> {name: round(share, 2) for name, share in three_class_em(counts, household=home).shares.items()}
    {'match': 0.1, 'housemates': 0.2, 'strangers': 0.7}
    """
    _check_iterations(iterations)
    if not isinstance(start_shares, Sequence) or len(start_shares) != 2:
        raise refuse("start_shares", start_shares, "the shares of matches and of housemates", "Give two numbers.")
    check_shares("start_shares", start_shares)
    read = read_patterns(patterns, by=by).merged()
    if isinstance(household, str) or not (household or start_housemates or fixed_housemates):
        raise refuse("household", household, "a list of the fields that housemates share", "Or give start_housemates.")
    for field in household:
        check_choice("A field of household", field, read.fields)
    guesses = [
        Guess(name, share, agreeing, read_levels(f"start_{option}", first), read_levels(f"fixed_{option}", fixed))
        for name, option, share, agreeing, first, fixed in (
            ("match", "m", start_shares[0], read.fields, start_m, fixed_m),
            ("housemates", "housemates", start_shares[1], household, start_housemates, fixed_housemates),
            ("strangers", "strangers", 1 - sum(start_shares), (), start_strangers, fixed_strangers),
        )
    ]
    start, freedom = prepare(read, guesses, interactions, interactions_among, True)
    return fit_patterns(start, read, freedom, iterations)


def from_labels(
    patterns: Source,
    *,
    share: float | None = None,
    interactions: Sequence[Sequence[str]] = (),
    interactions_among: Among = "all",
    by: str | None = None,
) -> Estimate:
    """Count m among the pairs whose `label` is 1, and u among those with 0. Unlabelled pairs are left out.

    The share of matches is that among the labelled pairs, unless `share` gives it. The labelled pairs of each class
    must be a random sample of it. If they were picked for their weights, give all the pairs to `two_class_em` instead.

    >>> counts = pl.DataFrame({"name": [1, 0, 1, 0], "label": [1, 1, 0, 0], "count": [900, 100, 50, 950]})
    >>> print(from_labels(counts))
    match 0.5, non-match 0.5
    name: m [0.1, 0.9], u [0.95, 0.05]
    """
    read = read_patterns(patterns, by=by).merged()
    if not {0, 1} <= set(read.table[LABEL].unique()):
        raise InputError("The patterns need a column 'label' with matches (1) and non-matches (0). Label some of each.")
    first = START_SHARE if share is None else share
    check_shares("share", [first])
    guesses = [Guess(name, own) for name, own in zip(TWO_CLASSES, (first, 1 - first), strict=True)]
    start, freedom = prepare(read, guesses, interactions, interactions_among, share is None)
    return fit_patterns(start, replace(read, table=read.table.filter(pl.col(LABEL) >= 0)), freedom, ITERATIONS)


def _check_iterations(iterations: int) -> None:
    if not isinstance(iterations, int) or iterations < 1:
        raise refuse("iterations", iterations, "a whole number of at least 1", "Correct it, or leave it out.")
