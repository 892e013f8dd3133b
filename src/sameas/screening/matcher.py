"""Customers against the listed parties. A pair's score depends on its two records and the model alone."""

from typing import NamedTuple

import numpy as np

from sameas.resolve.clusters import log_odds_of, probability
from sameas.runtime.arrays import Array, Bools, Bytes, Floats, Ints, Longs
from sameas.runtime.codes import MISSING, among, distinct, run_starts
from sameas.runtime.threads import both
from sameas.screening.details import SHARED, Evidence, SharedDetail, weigh_birth_dates
from sameas.screening.frequencies import WordCounts
from sameas.screening.names.alignment import ADDED, MISSPELLED, OMITTED, RESPELLED, SAME, SHORTENED
from sameas.screening.names.search import ListedNames
from sameas.screening.names.terms import ORGANISATION
from sameas.screening.profiles import Profiles
from sameas.screening.several_names import with_parts
from sameas.settings.screening import Screening

OTHER_NAME = -7.0  # bits of a name that is no hit, when an identifier is
WEAK_ALIAS = 6.0  # bits
NOT_A_PERSON = -3.0  # bits for a customer who has a sex, against an organisation or a vessel
_TRAITS = {
    RESPELLED: "spelled another way",
    MISSPELLED: "a word is only alike",
    SHORTENED: "a word is cut short",
    OMITTED: "a listed word is missing",
    ADDED: "a further word",
}


def _name_text(flags: int) -> str:
    traits = [text for flag, text in _TRAITS.items() if flags & flag]
    if flags & SAME:
        traits.insert(0, "same")
    return "name: " + (", ".join(traits) or "same but for a title or particle")


_NAME_TEXTS = np.array([*map(_name_text, range(2 * ADDED)), "name: different"], object)
_WEAK_TEXTS = np.array(["weak alias: same", ""], object)
_KIND_TEXTS = np.array(["kind: a person, and the party is not", ""], object)


class Hits(NamedTuple):
    """The pairs that alert, in order of customer and party. Every array has an entry for each."""

    customers: Ints
    parties: Ints
    weights: Floats
    probabilities: Floats
    same_name: Bools
    contradicted: Bools
    customer_names: Array  # the two names that matched; None where only an identifier did
    listed_names: Array
    reasons: Array  # each term of the weight, in words and bits


class Matcher:
    """Threads can share it."""

    def __init__(self, parties: Profiles, kinds: Bytes, counts: WordCounts, screening: Screening) -> None:
        self._parties, self._kinds = parties, kinds
        self._prior = log_odds_of(screening.prior)
        self._least_weight = log_odds_of(screening.alert_probability) - self._prior
        strong, weak = parties["names"], parties["weak_names"]
        self._strong, self._owners = len(strong.items), np.append(strong.owners(), weak.owners())
        self._texts = np.concatenate([strong.items, weak.items, [None]])
        self._names, self._details = both(
            lambda: ListedNames(self._texts[:-1].tolist(), kinds[self._owners], counts.name_shares),
            lambda: {detail: SharedDetail(detail, parties, counts.shares(detail)) for detail in SHARED},
        )

    def screen(self, customers: Profiles, *, every_pair: bool = False) -> Hits:
        """`every_pair` is for explaining one that does not alert."""
        customers = {**customers, "names": with_parts(customers["names"], brackets=True)}
        pairs, found, supported = self._candidates(customers, every_pair)
        left, right = (pairs >> 32).astype(np.int32), pairs.astype(np.int32)
        same = (found["flags"] != MISSING) & (found["flags"] & SAME > 0)
        nothing = np.zeros(len(pairs), np.bool_)
        person = (customers["sex"].sizes()[left] > 0) & (self._kinds[right] == ORGANISATION)
        evidence = [
            Evidence(found["weight"], nothing, found["flags"], _NAME_TEXTS),
            Evidence(WEAK_ALIAS * (supported & ~same), nothing, (supported & ~same) - 1, _WEAK_TEXTS),
            Evidence(NOT_A_PERSON * person, person, person - 1, _KIND_TEXTS),
        ]
        if len(pairs) and len(customers["birth_dates"].items):
            dates = customers["birth_dates"].take(left), self._parties["birth_dates"].take(right)
            evidence.append(weigh_birth_dates(*dates))
        firsts = run_starts(left)
        paired, among_paired = left[firsts], firsts.cumsum(dtype=np.int32) - 1
        for name, detail in self._details.items():
            if len(pairs) and len(customers[name].items):
                evidence.append(detail.weigh(customers[name].take(paired), among_paired, right))

        # Each term is rounded as it is shown, so that the reasons add up to the weight.
        terms = np.array([one.bits for one in evidence], np.float64).round(1)
        weights = terms.sum(0).round(1) + 0.0  # which turns -0.0 into 0.0
        contradicted = np.any([one.contradicts for one in evidence], axis=0)
        # Many names can be spelled alike, so that alone is enough only while nothing speaks against it.
        same &= (found["flags"] == SAME) | ~contradicted
        alerts = np.flatnonzero(same | (weights >= self._least_weight) | every_pair)
        return Hits(
            left[alerts],
            right[alerts],
            weights[alerts],
            probability(weights[alerts] + self._prior),
            same[alerts],
            contradicted[alerts],
            np.append(customers["names"].items, [None])[found["name"][alerts]],
            self._texts[found["listed"][alerts]],
            _reasons(np.array([one.texts[one.levels[alerts]] for one in evidence]), terms[:, alerts]),
        )

    def _candidates(self, customers: Profiles, every_pair: bool) -> tuple[Longs, Array, Bools]:
        """The pairs with a hit on a strong name or an identifier, their best names, and whether a weak alias agrees."""
        found = self._names.find(customers["names"].items.tolist())
        pairs = customers["names"].owners()[found["name"]].astype(np.int64) << 32 | self._owners[found["listed"]]
        weak, same = found["listed"] >= self._strong, found["flags"] & SAME > 0
        supported = distinct(pairs[weak & same])
        found, pairs, same = found[~weak], pairs[~weak], same[~weak]
        if len(customers["identifiers"].items) or every_pair:
            left, right = self._details["identifiers"].holders(customers["identifiers"])
            if every_pair:
                shape = len(customers["names"].starts) - 1, len(self._kinds)
                left, right = np.indices(shape, np.int32).reshape(2, -1)
            unnamed = np.full(len(left), np.array((MISSING, MISSING, OTHER_NAME, MISSING), found.dtype))
            found, pairs = np.append(found, unnamed), np.append(pairs, left.astype(np.int64) << 32 | right)
            same = np.append(same, np.zeros(len(left), np.bool_))
        order = np.lexsort((found["listed"], found["name"], -found["weight"], ~same, pairs))
        order = order[run_starts(pairs[order])]
        return pairs[order], found[order], among(pairs[order], supported)


def _reasons(texts: Array, bits: Floats) -> Array:
    """Both have a row for each term and a column for each pair."""
    values, which = np.unique(bits, return_inverse=True)
    numbers = np.array([f" ({value + 0.0:+.1f})" for value in values.tolist()], object)[which.reshape(bits.shape)]
    parts = np.where(texts == "", "", texts + numbers)
    parts[1:] = np.where(texts[1:] == "", "", "; " + parts[1:])
    reasons: Array = parts.sum(0)
    return reasons
