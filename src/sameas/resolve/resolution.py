"""From scored pairs to entities: by competition where no table has duplicates, and by clustering where one has."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sameas.fields.plan import Sources
from sameas.fields.records import Records
from sameas.model.prior import MOST_PRIOR, count_support, match_share
from sameas.resolve.clusters import Resolved, cluster, likely_bonus, log_odds_of, probability
from sameas.resolve.competition import one_to_one, one_to_one_prior
from sameas.resolve.components import components
from sameas.resolve.sources import constrain
from sameas.runtime.arrays import Bools, Floats, Longs
from sameas.runtime.codes import distinct
from sameas.runtime.pairs import pack_pairs, unpack_pairs
from sameas.scoring.scorer import Scores, join_scores
from sameas.settings.options import Cardinality, Settings

NEGLIGIBLE = -10.0  # log odds below which a pair cannot matter, even with the largest bonus for its cluster's size
SURE = 7.0  # log odds of a strong partner
FAR_BETTER = 10.0  # bits
DUPLICATED = 0.02  # a table has duplicates if strong second partners in it exceed this share of first partners
FURTHER_BITS = -3.0  # the log odds of a second partner against a first, where one record in 16 has one
# The evidence between two groups is a power mean of their pairs' odds. Near 0 that is the mean of the log odds, which
# keeps families apart. Across tables a poor alias should not outvote a good one, so the best pairs count for more.
DEDUPE_POWER, LINK_POWER = 0.03, 0.3
# The most that one name or text claims where nothing calibrates it: if it is the same, and if it differs. In five
# labelled sets, 2% or more of the pairs with the same name were not duplicates.
SUREST, UNCALIBRATED = 0.99, 0.85
ONE_HOUSEHOLD = 0.55  # a surname at an address is about as likely to be a housemate's as the same person's
WORTH_LIMITING = 0.02  # the lowest ceiling of a level
ONLY_LABELLED = 100.0  # log odds that no evidence from one name or text reaches

CARDINALITIES: dict[tuple[bool, bool], Cardinality] = {  # by whether the left and the right table have duplicates
    (False, False): "one-to-one",
    (True, False): "many-to-one",
    (False, True): "one-to-many",
    (True, True): "many-to-many",
}


class Resolution(NamedTuple):
    """Which records are one entity: the probability of each pair given all the others, and the clusters."""

    resolved: Resolved
    copies: Scores  # each record that has copies, against itself
    copy_probabilities: Floats
    cardinality: Cardinality
    sources: Sources | None = None  # of a stacked table, with all that was learned about them

    def at_most(self, most: float, identical: float) -> Resolution:
        """With no probability above `most` but those of labelled pairs, and none above `identical` for copies."""
        scores, chances = self.resolved.scores, self.resolved.probabilities
        chances = np.where(np.isinf(scores.support), chances, np.minimum(chances, most))
        unopposed = self.resolved.unopposed
        if most < SUREST:  # or a pair would be put up for review as sure by itself
            unopposed = np.where(np.isinf(unopposed), unopposed, np.minimum(unopposed, log_odds_of(most)))
        return self._replace(
            resolved=self.resolved._replace(probabilities=chances, unopposed=unopposed),
            copy_probabilities=np.minimum(self.copy_probabilities, identical),
        )


def under_ceilings(resolution: Resolution, ceilings: Callable[[Longs], Floats]) -> Resolution:
    """With no pair but a labelled one above its ceiling, whatever its cluster or its want of rivals says."""
    scores, chances = resolution.resolved.scores, resolution.resolved.probabilities.copy()
    likely = np.flatnonzero((chances > WORTH_LIMITING) & np.isfinite(scores.support))
    chances[likely] = np.minimum(chances[likely], ceilings(scores.pairs[likely]))
    return resolution._replace(resolved=resolution.resolved._replace(probabilities=chances))


def cluster_cut(settings: Settings) -> float:
    """The log odds that a merge needs: those of the review cut-off, but never less than even."""
    return log_odds_of(min(max(settings.review_probability, 0.5), 1 - 1e-9))


def cut_within(cut: float, most: float) -> float:
    """Where no probability may exceed `most`, only labelled pairs pass a higher `cut`."""
    return cut if probability(np.array(cut)) <= most else ONLY_LABELLED


def prior_bits(share: float) -> float:
    return float(np.log2(min(share, MOST_PRIOR)))


def may_matter(scores: Scores, share: float, *, linking: bool) -> Bools:
    """The pairs that resolving looks at. Records that no chain of them connects have no bearing on each other."""
    kept: Bools = (scores.support + prior_bits(share) > NEGLIGIBLE - 4 * linking) | np.isinf(scores.support)
    return kept


def may_matter_within(scores: Scores, records: Records) -> Bools:
    """The same for pairs within a table of a link, where a record may have many duplicates."""
    return may_matter(scores, 4 / max(*records.extent.records, 1), linking=True)


def resolve_table(
    records: Records, scores: Scores, score: Callable[[Longs], Scores], share: float, cut: float
) -> Resolution:
    """Deduplicate. `share` of the pairs are matches, and merges need log odds of `cut`.

    In a stacked table, a source that holds no duplicates keeps its records apart.
    """
    prior = prior_bits(share)
    most = UNCALIBRATED if records.one_text else ONE_HOUSEHOLD if records.only_households else 1.0
    copies, alike, identical = _copies(records, records.copies > 1, score, share)
    # Copies that may well be different people cannot all be the same as a third record.
    repeated, vague = unpack_pairs(copies.pairs)[0], np.zeros(len(records), np.bool_)
    vague[repeated[alike < probability(np.array(cut))]] = True
    left, right = unpack_pairs(scores.pairs)
    scores = scores.take(
        may_matter(scores, share, linking=False) & ~(vague.take(left) | vague.take(right)) | np.isinf(scores.support)
    )

    def log_odds(some: Scores) -> Floats:
        return some.support + np.float64(prior)

    strong = np.empty(0, np.int64)
    if records.sources and None in records.sources.duplicates:
        strong = np.append(_strong(records, scores, prior), copies.pairs[log_odds(copies) > SURE])
    constraint = constrain(records, scores, strong)
    sources, flags, scores, _ = constraint
    if sources and sources.size_bonus is None:
        learned = likely_bonus(len(records), scores.pairs, log_odds(scores), 2**prior, records.total)
        learned *= not records.one_text
        sources = replace(sources, size_bonus=learned.round(3).tolist(), identical_share=identical)
    bonus = np.array(sources.size_bonus) if sources else None
    sized = None if records.one_text else 2**prior  # its cut-off was chosen with no regard to the sizes of clusters
    cut = cut_within(cut, most)
    resolved = cluster(scores, score, log_odds, flags, cut, sized, DEDUPE_POWER, fixed_bonus=bonus, total=records.total)
    alike = constraint.limit_copies(copies, alike)
    resolution = Resolution(constraint.with_barred(resolved, prior), copies, alike, "many-to-many", sources)
    return resolution if most == 1 else resolution.at_most(most, SUREST if records.one_text else most)


def resolve_tables(
    records: Records,
    scores: Scores,
    score: Callable[[Longs], Scores],
    search: Callable[[Bools, Bools], Longs],
    share: float,
    cut: float,
    cardinality: Cardinality,
    competing: bool = False,
) -> Resolution:
    """Link. `search` finds candidate pairs between two marked sets of records.

    If the records are known to be `competing`, they do so even where a table turns out to have a few duplicates.
    """
    prior = prior_bits(share)
    scores = scores.take(may_matter(scores, share, linking=True))
    competing &= cardinality == "auto"
    if cardinality == "auto":
        cardinality = CARDINALITIES[have_duplicates(records, _strong(records, scores, prior))]
    many = np.array([cardinality.startswith("many"), cardinality.endswith("many")])
    if competing or not many.any():
        return Resolution(_compete(records, scores, prior, cut, many), join_scores([]), np.empty(0), cardinality)

    table = np.repeat([0, 1], records.sizes)
    queries = in_pairs(records, scores.pairs[scores.support + prior > NEGLIGIBLE / 2]) & many[table]
    pairs = search(queries, many[table])
    left, right = unpack_pairs(pairs)
    within = score(pairs[table[left] == table[right]])
    within = within.take(may_matter_within(within, records))
    ours, theirs = _priors_within(records, within, queries, table)
    priors = np.array([ours, prior, theirs])

    def log_odds(some: Scores) -> Floats:
        a, b = unpack_pairs(some.pairs)
        bits: Floats = some.support + priors[table[a] + table[b]]
        return bits

    scores = join_scores([scores, within])
    scores = scores.take((log_odds(scores) > NEGLIGIBLE) | np.isinf(scores.support))
    exclusive = np.where(many[table], 0, 1).astype(np.uint8)
    resolved = cluster(
        scores.take(np.argsort(scores.pairs)), score, log_odds, exclusive, cut, None, LINK_POWER, total=records.total
    )

    # A partner is the same person as all the copies of a record if they are one person, and otherwise as one of them.
    copies, alike, _ = _copies(records, (records.copies > 1) & in_pairs(records, scores.pairs), score, share)
    repeated = unpack_pairs(copies.pairs)[0]
    alike = np.where(many[table[repeated]], alike, 0.0)
    reach = np.ones(len(records))
    reach[repeated] = alike + (1 - alike) / records.copies[repeated]
    left, right = unpack_pairs(resolved.scores.pairs)
    resolved = resolved._replace(probabilities=resolved.probabilities * reach[left] * reach[right])
    return Resolution(resolved, copies, alike, cardinality)


def _strong(records: Records, scores: Scores, prior: float) -> Longs:
    """The sure pairs, less those that both of their records have far better ones than. Those are mostly relatives."""
    sure = scores.take(scores.support + prior > SURE)
    best, ends = np.zeros(len(records), np.float32), unpack_pairs(sure.pairs)
    for end in ends:
        np.maximum.at(best, end, sure.support)
    strong: Longs = sure.pairs[sure.support >= np.minimum(best[ends[0]], best[ends[1]]) - FAR_BETTER]
    return strong


def in_pairs(records: Records, pairs: Longs) -> Bools:
    """Marks the records that are in any of the pairs."""
    marks = np.zeros(len(records), np.bool_)
    for ends in unpack_pairs(pairs):
        marks[ends] = True
    return marks


def _copies(
    records: Records, which: Bools, score: Callable[[Longs], Scores], share: float
) -> tuple[Scores, Floats, float]:
    """The chance that identical rows are one person, and their share of all pairs. Rows with little in them are often
    not one person."""
    repeated = np.flatnonzero(which)
    copies, counts = score(pack_pairs(repeated, repeated)), records.copies[repeated]
    if (identical := records.sources.identical_share if records.sources else None) is None:
        telling = float(records.total("identical rows", np.dot(counts * (counts - 1.0), copies.support > 0)))
        identical = telling / max(sum(records.extent.rows), 1) ** 2
    return copies, probability(copies.support + np.float64(prior_bits(max(share, identical)))), identical


def have_duplicates(records: Records, strong: Longs) -> tuple[bool, bool]:
    """Whether the left and the right table do, to judge by the `strong` pairs between them."""
    left, right = unpack_pairs(strong)
    own = [(records.copies[ends].sum(), len(distinct(partners))) for ends, partners in ((left, right), (right, left))]
    rows, firsts = records.total("strong partners", np.array(own)).T
    in_left, in_right = (rows - firsts > DUPLICATED * firsts).tolist()
    return in_left, in_right


def _compete(records: Records, scores: Scores, prior: float, cut: float, many: Bools) -> Resolved:
    """A record of a table that is marked in `many` may also be a further partner, unless it has one of its own."""
    left, right = unpack_pairs(scores.pairs)
    rows, pairs = (records.extent.rows[0], records.extent.rows[1]), records.copies[left] * records.copies[right]
    unopposed = scores.support + np.float64(prior)
    probabilities = one_to_one(left, right, unopposed, records.copies)
    for round_ in range(3):
        matches = float(records.total(f"partners {round_}", np.dot(probabilities, pairs)))
        single = min(one_to_one_prior(matches, rows), prior_bits(1.0))
        probabilities = one_to_one(left, right, scores.support + np.float64(single), records.copies)
    if many.any():
        taken = [
            np.bincount(end, probabilities * records.copies[other])[end] - probabilities
            for end, other in ((left, right), (right, left))
        ]
        free = (1 - np.min(taken, axis=0, where=many[:, None], initial=1)).clip(0, 1)
        probabilities += (1 - probabilities) * free * probability(unopposed + FURTHER_BITS)
    roots = components(len(records), scores.pairs[probabilities > probability(np.array(cut))])
    return Resolved(scores, probabilities, unopposed, roots)


def _priors_within(records: Records, scores: Scores, queries: Bools, table: Longs) -> list[float]:
    """For each table, the log odds that a query and another of its records are one person, by EM on that alone."""
    tables = table[unpack_pairs(scores.pairs)[0]]
    own = [np.append(np.sum(queries & (table == one)), count_support(scores.support[tables == one])) for one in (0, 1)]
    return [
        prior_bits(match_share(counts[1:], max(int(counts[0]), 1) * max(size, 1), 1 / max(size, 1)))
        for size, counts in zip(records.extent.records, records.total("pairs within tables", own), strict=True)
    ]
