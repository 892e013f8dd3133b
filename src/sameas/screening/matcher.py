"""Customers against the listed parties. A pair's score depends on its two records and the model alone."""

from typing import NamedTuple

import numpy as np

from sameas.resolve.clusters import log_odds_of
from sameas.runtime.arrays import Array, Bools, Bytes, Floats, Ints, Longs
from sameas.runtime.codes import MISSING, among, distinct, run_starts
from sameas.runtime.ragged import Ragged
from sameas.runtime.threads import both
from sameas.screening.details import SAME_DAY, Evidence, ListedIdentifiers, SharedDetail, weigh_birth_dates
from sameas.screening.frequencies import WordCounts
from sameas.screening.names.coefficients import Weights
from sameas.screening.names.measuring import ADDED, INSIDE, MISSPELLED, OMITTED, RESPELLED, SAME, SHORTENED
from sameas.screening.names.search import ListedNames
from sameas.screening.names.terms import PERSON
from sameas.screening.profiles import Detail, Profiles, Values
from sameas.screening.several_names import with_parts
from sameas.settings.screening import Screening

OTHER_NAME = -7.0  # bits of a name that is no hit, when an identifier is
WEAK_ALIAS = 6.0  # bits beside a like name
WEAK_NAME = -3.0  # bits beside its weight as a name, where there is no like name: one party in eight goes by one
NOT_A_PERSON = -3.0  # bits for a customer who has a sex, against an organisation or a vessel
_TRAITS = {
    RESPELLED: "spelled another way",
    MISSPELLED: "a word is only alike",
    SHORTENED: "a word is cut short",
    OMITTED: "a listed word is missing",
    ADDED: "a further word",
    INSIDE: "inside a longer text",
}


def _name_text(flags: int) -> str:
    traits = [text for flag, text in _TRAITS.items() if flags & flag]
    if flags & SAME:
        traits.insert(0, "same")
    return "name: " + (", ".join(traits) or "same but for a title or particle")


_NAME_TEXTS = np.array([*map(_name_text, range(2 * INSIDE)), "", "name: different"], object)
_NOT_SHOWN = 2 * INSIDE
_NAMES = np.dtype([("name", "i4"), ("listed", "i4"), ("weight", "f4"), ("flags", "i4")])
_WEAK_TEXTS = np.array(["weak alias: same", ""], object)
_KIND_TEXTS = np.array(["kind: a person, and the party is not", ""], object)


class Hits(NamedTuple):
    """The pairs that alert, in order of customer and party. Every array has an entry or a column for each."""

    customers: Ints
    parties: Ints
    weights: Floats
    by_rule: Bools  # it alerts whatever its weight
    same_name: Bools
    contradicted: Bools
    customer_names: Array  # the two names that matched; where none did, the first of each side
    listed_names: Array
    terms: Array  # of the weight, each as "detail: level" or empty; this and `bits` have a row for each term
    bits: Floats

    def reasons(self) -> Array:
        """The terms of each pair in one line."""
        values, which = np.unique(self.bits, return_inverse=True)
        numbers = np.array([f" ({value + 0.0:+.1f})" for value in values.tolist()], object)
        shown = self.terms != ""
        parts = np.where(shown, self.terms + numbers[which.reshape(self.bits.shape)], "")
        reasons: Array = np.where(shown & (shown.cumsum(0) > 1), "; " + parts, parts).sum(0)
        return reasons


class _Candidates(NamedTuple):
    """In order of customer and party."""

    pairs: Longs  # `customer << 32 | party`
    names: Array  # the best pair of names, with MISSING for its flags if the party has no like strong name
    weak: Bools  # the customer's name is a weak alias of the party
    shared: Bools  # they have an identifier in common
    conclusive: Bools  # which alerts by itself


class Matcher:
    """Scores customers against the indexed parties of the lists. Thread-safe."""

    def __init__(
        self, parties: Profiles, kinds: Bytes, counts: WordCounts, weights: Weights, screening: Screening
    ) -> None:
        self._parties, self._kinds, self._weights = parties, kinds, weights
        self._least_weight = least_weight(screening.prior, screening.alert_probability)
        strong, weak = parties["names"], parties["weak_names"]
        self._strong, self._owners = len(strong.items), np.append(strong.owners(), weak.owners())
        self._texts = np.append(strong.items, weak.items)
        self._names, self._identifiers = both(
            lambda: ListedNames(
                self._texts.tolist(), kinds[self._owners], counts.rarity(weights.more_customers), weights
            ),
            lambda: ListedIdentifiers(parties["identifiers"], kinds),
        )
        ceilings: dict[Detail, float] = {"sex": np.inf, "countries": weights.country, "places": weights.place}
        self._details = {
            detail: SharedDetail.counted(detail, parties[detail], counts.shares(detail), ceiling)
            for detail, ceiling in ceilings.items()
        }

    def screen(self, customers: Profiles, *, every_pair: bool = False) -> Hits:
        """`every_pair` is for explaining one that does not alert."""
        names = with_parts(customers["names"], brackets=True)
        numbers = customers["identifiers"]
        identifiers = self._identifiers.read(numbers) if self._identifiers.may_hold(numbers) else None
        pairs, found, weak, shared, conclusive = self._candidates(names, identifiers, every_pair)
        left, right = (pairs >> 32).astype(np.int32), pairs.astype(np.int32)
        named, nothing = found["flags"] != MISSING, np.zeros(len(pairs), np.bool_)
        same, only_weak = named & (found["flags"] & SAME > 0), weak & ~named
        as_weak = np.where(named, WEAK_ALIAS, np.maximum(found["weight"] + WEAK_NAME, 0)) * (weak & ~same)
        person = (customers["sex"].sizes()[left] > 0) & (self._kinds[right] & PERSON == 0)
        evidence = [
            Evidence(
                found["weight"] * ~only_weak, nothing, np.where(only_weak, _NOT_SHOWN, found["flags"]), _NAME_TEXTS
            ),
            Evidence(as_weak, nothing, (weak & ~same) - 1, _WEAK_TEXTS),
            Evidence(NOT_A_PERSON * person, person, person - 1, _KIND_TEXTS),
        ]
        by_rule = conclusive
        if len(pairs) and len(customers["birth_dates"].items):
            dates = customers["birth_dates"].take(left), self._parties["birth_dates"].take(right)
            evidence.append(weigh_birth_dates(*dates, self._weights.range_of_dates))
            by_rule = by_rule | (weak & (evidence[-1].levels == SAME_DAY))
        firsts = run_starts(left)
        paired, among_paired = left[firsts], firsts.cumsum(dtype=np.int32) - 1
        for name, detail in self._details.items():
            if len(pairs) and len(customers[name].items):
                evidence.append(detail.weigh(customers[name].take(paired), among_paired, right))
        if len(pairs) and len(numbers.items):
            identifiers = identifiers or self._identifiers.read(numbers)
            evidence.append(self._identifiers.weigh_read(identifiers, left, right, conclusive))

        # Each term is rounded as it is shown, so that the reasons add up to the weight.
        terms = np.array([one.bits for one in evidence], np.float64).round(1)
        weights = terms.sum(0).round(1) + 0.0  # which turns -0.0 into 0.0
        contradicted = np.any([one.contradicts for one in evidence], axis=0)
        # Many names can be spelled alike, so that alone is enough only while nothing speaks against it.
        same &= (found["flags"] == SAME) | ~contradicted
        by_rule = by_rule | same
        alerts = np.flatnonzero(by_rule | ((named | shared) & (weights >= self._least_weight)) | every_pair)
        return Hits(
            left[alerts],
            right[alerts],
            weights[alerts],
            by_rule[alerts],
            same[alerts],
            contradicted[alerts],
            _shown(names.items, found["name"][alerts], names, left[alerts]),
            _shown(self._texts, found["listed"][alerts], self._parties["names"], right[alerts]),
            np.array([one.texts[one.levels[alerts]] for one in evidence]),
            terms[:, alerts],
        )

    def _candidates(self, names: Values, identifiers: Ragged | None, every_pair: bool) -> _Candidates:
        found = self._names.find(names.items.tolist())[["name", "listed", "weight", "flags"]]
        found = found[(found["listed"] < self._strong) | (found["flags"] & SAME > 0)].astype(_NAMES)
        pairs = names.owners()[found["name"]].astype(np.int64) << 32 | self._owners[found["listed"]]
        is_weak = found["listed"] >= self._strong
        found["flags"][is_weak], weak = MISSING, distinct(pairs[is_weak])
        shared, alone = (pairs[:0], is_weak[:0]) if identifiers is None else self._identifiers.holders(identifiers)
        others = shared
        if every_pair:
            others = (np.arange(len(names.starts) - 1)[:, None] << 32 | np.arange(len(self._kinds))).ravel()
        found = np.append(found, np.full(len(others), np.array((MISSING, MISSING, OTHER_NAME, MISSING), _NAMES)))
        pairs, unnamed = np.append(pairs, others), found["flags"] == MISSING
        order = np.lexsort((found["listed"], found["name"], -found["weight"], ~found["flags"] & SAME, unnamed, pairs))
        order = order[run_starts(pairs[order])]
        marks = (among(pairs[order], own) for own in (weak, distinct(shared), distinct(shared[alone])))
        return _Candidates(pairs[order], found[order], *marks)


def least_weight(prior: float, alert_probability: float) -> float:
    """From which a pair alerts."""
    return log_odds_of(alert_probability) - log_odds_of(prior)


def _shown(texts: Array, matched: Ints, names: Values, records: Ints) -> Array:
    """The text that matched, or else the record's first name, if it has one."""
    chosen, shown = np.where(matched == MISSING, names.starts[records], matched), np.full(len(records), None)
    has_name = names.starts[records + 1] > names.starts[records]
    shown[has_name] = texts[chosen[has_name]]
    return shown
