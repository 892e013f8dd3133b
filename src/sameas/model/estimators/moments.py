"""Fellegi and Sunter's solution for three fields, which needs no iteration and no starting values."""

from dataclasses import replace

import numpy as np

from sameas.errors import InputError
from sameas.files.tables import Source
from sameas.model.estimators.estimate import Estimate
from sameas.model.estimators.patterns import read_patterns

_NO_CORRELATION = 1e-9  # rounding error, and no more


def closed_form(patterns: Source) -> Estimate:
    """Solve for m, u and the share of matches from three fields that are independent within each class.

    With a share p of matches, q = 1 - p and d = m - u, the covariance of agreement on two fields is p q d1 d2, and the
    third central moment of all three is p q (q - p) d1 d2 d3. Those four equations give p and each d. Agreement is a
    field's highest level, and any other level's d follows from its covariance with the other two fields.

    `patterns` is as in `two_class_em`. Pairs with a missing value are left out, and labels play no part.

    >>> import polars as pl
    >>> m, u = {"name": 0.9, "born": 0.8, "town": 0.7}, {"name": 0.01, "born": 0.1, "town": 0.2}
    >>> every = Estimate.given(m=m, u=u, share=0.1).all_patterns()
    >>> found = closed_form(every.select(*m, count=100 * pl.col("m") + 900 * pl.col("u")))
    >>> round(found.share, 4), found.m["name"].round(4).tolist()
    (0.1, [0.1, 0.9])
    """
    read = read_patterns(patterns).merged()
    if len(read.fields) != 3:
        raise InputError(f"The closed form takes 3 fields, not {len(read.fields)}. Choose three, or use two_class_em.")
    levels, sizes = read.levels(read.fields), read.sizes()
    complete = (levels >= 0).all(0)
    if not complete.any():
        raise InputError("No pair has all three fields, which the closed form needs. Use two_class_em.")
    levels, mass = levels[:, complete], read.pairs()[complete] / read.pairs()[complete].sum()
    agrees = levels == np.array(list(sizes.values()))[:, None] - 1
    centred = agrees - (agrees @ mass)[:, None]
    covariances = centred * mass @ centred.T
    opposite = covariances[[1, 0, 0], [2, 2, 1]]  # for each field, that of the other two
    spreads = np.sqrt(np.diag(covariances))
    if (spreads == 0).any() or (opposite * spreads <= _NO_CORRELATION * spreads.prod()).any():
        raise InputError(
            "Agreement on each field must go with agreement on the other two, or the closed form has no solution. "
            "Choose other fields, or pairs with more matches among them."
        )
    skew = centred.prod(0) @ mass / np.sqrt(opposite.prod())  # (q - p) / sqrt(p q)
    share = float(2 / (np.hypot(skew, 2) * (np.hypot(skew, 2) + skew)))
    variance = share * (1 - share)
    gaps = np.sqrt(opposite.prod() / variance) / opposite

    m, u, warnings = {}, {}, []
    for row, (field, size) in enumerate(sizes.items()):
        others = np.arange(3) != row
        gap = np.bincount(levels[row], mass * centred[others].sum(0), size) / (variance * gaps[others].sum())
        overall = np.bincount(levels[row], mass, size)
        solved = np.array([overall + (1 - share) * gap, overall - share * gap])
        if solved.min() < -_NO_CORRELATION:
            warnings.append(
                f"The solution for {field} lay outside 0 to 1 and was cut back. The pairs are too few, "
                "or the fields are not independent."
            )
        m[field], u[field] = solved.clip(0) / solved.clip(0).sum(1, keepdims=True)
    if not complete.all():
        warnings.append(f"Pairs with a missing value were left out: {read.pairs()[~complete].sum():,.0f}.")
    return replace(Estimate.given(m=m, u=u, share=share), warnings=tuple(warnings))
