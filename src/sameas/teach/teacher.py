"""Learn a lesson from the labels of a job, and correct its other pairs by it."""

from dataclasses import replace
from typing import Protocol

import numpy as np
import polars as pl

from sameas.fields.records import Records
from sameas.labels.constraints import apply_must_links
from sameas.labels.pairs import NO_LABELS, Labels, find_labels
from sameas.model.saved import Model
from sameas.resolve.clusters import APART, Resolved, probability
from sameas.resolve.components import components
from sameas.resolve.merging import make_graph, merge
from sameas.resolve.resolution import LINK_POWER, Resolution
from sameas.resolve.sources import exclusive_flags
from sameas.runtime.arrays import Array, Floats, Ints, Longs
from sameas.runtime.codes import among, scramble
from sameas.runtime.pairs import pack_pairs, unpack_pairs
from sameas.runtime.threads import in_batches
from sameas.scoring.scorer import Scores, join_scores
from sameas.teach.lesson import Lesson, finite_log_odds, learn
from sameas.teach.traits import Pairs, Scale, typical
from sameas.teach.trust import SURELY_ASKED, are_preferred, credit, safe_strength, seem_searched_out

FEWEST_LABELS = 8  # fewer are exceptions that someone has listed, and decide their own pairs only
MOST_LABELS = 1000  # that are learned from; the time goes with their cube
OF_ONE_CLUSTER = 3  # labels that are learned from, since the pairs of one cluster stand or fall together
LEAST = 5e-4  # the probability below which no lesson can make a pair matter
MOST_FREED = 0.98  # the probability that a pair can reach because its rival is denied; an answer may be wrong


class Terms(Protocol):
    """A model that can take pairs of records apart."""

    def traits(self, left: Ints, right: Ints) -> pl.DataFrame: ...

    def weights(self, left: Ints, right: Ints) -> Floats: ...


class Teacher:
    """Applies the `lesson` of a saved model, or learns one from the labels that are `given` as a table of ids.

    Merges need log odds of `cut`.
    """

    def __init__(
        self, records: Records, labels: Labels, cut: float, lesson: Lesson | None, given: pl.DataFrame | None = None
    ) -> None:
        self._records, self._labels, self._cut = records, labels, cut
        self.lesson = lesson
        self._learning = given is not None and len(labels.pairs) >= FEWEST_LABELS and 0 < labels.matches.mean() < 1
        self._preferred = NO_LABELS if given is None else find_labels(given.filter(are_preferred(given)), records)
        self.constraints = NO_LABELS if self._learning else labels
        """The labels to resolve with. A lesson compares the answers with what the run would say without them."""

    def correct(self, resolution: Resolution, terms: Terms) -> Resolution:
        """`resolution` was made with the labels in `constraints`. Any lesson is learned here."""
        if not (self.lesson or self._learning):
            return resolution
        pairs = _Candidates(resolution, self._records, terms)
        self.lesson = self.lesson or pairs.lesson(self._labels, self._preferred.pairs)
        return self._settle(resolution, pairs.corrected(self.lesson) if self.lesson else pairs.chances, terms)

    def with_lesson(self, model: Model) -> Model:
        return replace(model, parameters=model.parameters | {"lesson": self.lesson.saved()}) if self.lesson else model

    def _settle(self, resolution: Resolution, chances: Floats, terms: Terms) -> Resolution:
        """These probabilities of the pairs and then the copies, made to agree with each other and the labels."""
        labels, (scores, before, unopposed, roots) = self._labels, resolution.resolved
        chances, copies = np.split(chances, [len(before)])
        absent = labels.pairs[~among(labels.pairs, np.sort(scores.pairs))]
        weights, nothing = terms.weights(*unpack_pairs(absent)).astype(np.float32), np.zeros(len(absent))
        # A pair that the lesson puts lower is that much less of a match by itself.
        unopposed = np.append(unopposed + np.minimum(finite_log_odds(chances) - finite_log_odds(before), 0), nothing)
        scores = join_scores([scores, Scores(absent, weights, weights)])
        before, chances, answers = np.append(before, nothing), np.append(chances, nothing), labels.answers(scores.pairs)
        unopposed[answers == 1] = np.inf
        if self._records.linking:
            resolved = Resolved(
                scores, _share_out(resolution, scores.pairs, before, chances, answers), unopposed, roots
            )
            return apply_must_links(labels, resolution._replace(resolved=resolved))
        bits = np.where(answers < 0, finite_log_odds(chances), (answers - 0.5) * np.inf)
        flags = exclusive_flags(self._records, resolution.sources)
        roots, (left, right) = _cluster_again(flags, scores.pairs, bits, self._cut), unpack_pairs(scores.pairs)
        chances = np.where(roots[left] == roots[right], np.maximum(chances, 1 / 2), np.minimum(chances, APART))
        return resolution._replace(resolved=Resolved(scores, chances, unopposed, roots), copy_probabilities=copies)


class _Candidates:
    """The resolved pairs and then the copies, of which those that could matter are `_open`."""

    def __init__(self, resolution: Resolution, records: Records, terms: Terms) -> None:
        roots = resolution.resolved.roots
        scores = join_scores([resolution.resolved.scores, resolution.copies])
        self.chances = np.append(resolution.resolved.probabilities, resolution.copy_probabilities)
        left, right = unpack_pairs(scores.pairs)
        asked = ((left < records.sizes[0]) & (right >= records.sizes[0])) | (not records.linking)
        self._open = np.flatnonzero(asked & (self.chances > LEAST))
        self._pairs = Pairs(
            left[self._open],
            right[self._open],
            self.chances[self._open],
            scores.weights[self._open].astype(np.float64),
            None if records.linking else roots,
            np.bincount(roots, records.copies).astype(np.int64)[roots],
        )
        self._records, self._terms, self._standing = records, terms, self._pairs.standing()
        self._taught: Floats | None = None  # the log odds by a `lesson` that was learned here, at full strength

    def lesson(self, labels: Labels, preferred: Longs) -> Lesson | None:
        """None if the labels cannot be trusted with one. Of their pairs, questions prefer the sorted `preferred`."""
        left, right, chances, _, roots, _ = self._pairs
        records, pairs = self._records, pack_pairs(left, right)
        answers, counts = labels.answers(pairs), records.row_pairs(left, right)
        known = np.flatnonzero(answers >= 0)
        known = known[np.argsort(scramble(records.fingerprints[left[known]]) ^ records.fingerprints[right[known]])]
        if len(known) < FEWEST_LABELS:
            return None
        cases = components(len(records), labels.pairs)[left[known]]
        searched_out = seem_searched_out(chances[known], answers[known] == 1, cases)
        groups = pairs[known] if roots is None else pack_pairs(roots[left[known]], roots[right[known]])
        ranks = pl.DataFrame({"group": groups}).select(pl.int_range(pl.len()).over("group")).to_series().to_numpy()
        known = known[ranks < OF_ONE_CLUSTER][:MOST_LABELS]
        matches, bits = answers[known] == 1, finite_log_odds(chances)
        leeway = credit(chances[known], matches, among(pairs[known], preferred))
        if len(known) < FEWEST_LABELS or (searched_out and leeway < SURELY_ASKED):
            return None
        scale = Scale.of(self._traits(typical(chances, counts)))
        errors = float(counts @ np.minimum(chances, 1 - chances) / (counts @ chances))
        lesson = learn(scale, scale.place(self._traits(known)), bits[known], matches, errors)
        self._taught = self._log_odds(lesson)
        strength = safe_strength(chances, counts * (answers < 0), bits, self._taught, leeway)
        return replace(lesson, strength=strength) if strength else None

    def corrected(self, lesson: Lesson) -> Floats:
        """The probability of every pair, open or not."""
        chances, bits = self.chances.copy(), finite_log_odds(self._pairs.chances)
        taught = self._log_odds(lesson) if self._taught is None else self._taught
        chances[self._open] = probability(bits + lesson.strength * (taught - bits))
        return chances

    def _log_odds(self, lesson: Lesson) -> Floats:
        def correct(some: slice) -> Floats:
            places = lesson.scale.place(self._traits(np.arange(some.start, some.stop)))
            return lesson.corrected(places, finite_log_odds(self._pairs.chances[some]))

        return np.concatenate([np.empty(0), *in_batches(correct, len(self._open), 1 << 13)])

    def _traits(self, some: Longs) -> pl.DataFrame:
        return self._terms.traits(self._pairs.left[some], self._pairs.right[some]).hstack(self._standing[some])


def _share_out(resolution: Resolution, pairs: Longs, before: Floats, chances: Floats, answers: Array) -> Floats:
    """A record that can have one partner has no more than that in all, or than it had `before`.

    Its other pairs gain the odds that they would have gained from its denied pairs before the lesson.
    """
    denied, chances = before * (answers == 0), np.where(answers == 0, 0.0, chances)
    one_partner = resolution.cardinality.endswith("one"), resolution.cardinality.startswith("one")
    for end in np.array(unpack_pairs(pairs))[list(one_partner)]:
        lost = np.bincount(end, denied)[end]
        rivals = np.flatnonzero((lost > 0) & (answers < 0))
        freed = np.minimum(before[rivals] / np.maximum(1 - lost[rivals], LEAST), MOST_FREED)
        gain = np.maximum(finite_log_odds(freed) - finite_log_odds(before[rivals]), 0)
        chances[rivals] = probability(finite_log_odds(chances[rivals]) + gain)
        chances /= np.maximum(np.bincount(end, chances) / np.maximum(np.bincount(end, before), 1), 1)[end]
    return chances


def _cluster_again(exclusive: Array, pairs: Longs, bits: Floats, cut: float) -> Ints:
    """The log odds already allow for rivals, families and the sizes of clusters, so the merges alone are made again."""
    links = np.flatnonzero(bits >= cut)
    links = links[np.lexsort((pairs[links], -bits[links]))]
    graph = make_graph(len(exclusive), *unpack_pairs(pairs), bits, LINK_POWER)
    return merge(graph, *unpack_pairs(pairs[links]), bits[links], np.zeros(1), exclusive, cut).roots
