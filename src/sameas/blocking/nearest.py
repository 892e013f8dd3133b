"""The best k of many sparse vectors for each query, from an inverted index."""

from typing import NamedTuple

import numpy as np

from sameas.blocking.index import file_items
from sameas.runtime.arrays import Array, Ints, Longs, Singles
from sameas.runtime.codes import MISSING
from sameas.runtime.kernel import kernel, prefetch
from sameas.runtime.ragged import Ragged, gather, starts_of
from sameas.runtime.threads import in_batches

# A query takes its terms from the rarest, and stops at one whose list would take it past its share of this many steps.
STEPS, LEAST_STEPS = 5e7, 3000
# Beyond this many records the steps grow with the square of their number: lists get longer, and more names look alike.
USUAL_RECORDS = 2.5e6


class Nearest(NamedTuple):
    """Both arrays have shape (queries, k), with the best first."""

    found: Ints  # MISSING where there are fewer than k
    scores: Singles


class InvertedIndex:
    """A document scores its entry in `scales` times the sum of the weights of the query's terms that it holds."""

    def __init__(self, documents: Ragged, scales: Array, terms: int) -> None:
        """The documents' items are below `terms`."""
        self._postings = file_items([(documents.owners(), documents.items)], terms)
        self._scales = scales.astype(np.float32)

    def sizes(self) -> Longs:
        """How many documents hold each term."""
        return self._postings.sizes()

    def best(self, queries: Ragged, weights: Array, k: int) -> Nearest:
        """`weights` has a positive entry for each item of `queries`. Ties go to the earlier document."""
        postings, scales, count = self._postings, self._scales, len(queries.starts) - 1
        weights = weights.astype(np.float32)
        best = Nearest(np.full((count, k), MISSING, np.int32), np.zeros((count, k), np.float32))

        def search(batch: slice) -> None:
            sums, touched = np.zeros(len(scales), np.float32), np.empty(len(scales) + 1, np.int32)
            _search(queries, weights, postings, scales, batch.start, batch.stop, best, sums, touched)

        in_batches(search, count, max(64, count // 16))
        return best


def steps_for(records: int) -> float:
    """Of a search in a table of so many records."""
    return STEPS * max(records / USUAL_RECORDS, 1) ** 2


def affordable_terms(queries: Ragged, weights: Array, sizes: Longs, steps: float) -> tuple[Ragged, Array]:
    """Each query's terms from the rarest, as far as its share of the `steps` goes. `sizes` counts their holders."""
    owners, count = queries.owners(), len(queries.starts) - 1
    order = np.argsort(owners.astype(np.int64) << 32 | sizes[queries.items], kind="stable")
    running = starts_of(sizes[queries.items[order]])
    before = running[queries.starts[owners]]
    kept = (running[:-1] == before) | (running[1:] - before <= int(max(steps / max(count, 1), LEAST_STEPS)))
    return gather(owners[kept], queries.items[order[kept]], count), weights[order[kept]]


@kernel
def _search(
    queries: Ragged,
    weights: Singles,
    postings: Ragged,
    scales: Singles,
    first: int,
    last: int,
    best: Nearest,
    sums: Singles,
    touched: Ints,
) -> None:
    """`sums` has a zero for each document, and is left so."""
    for query in range(first, last):
        count = 0
        for position in range(queries.starts[query], queries.starts[query + 1]):
            term = queries.items[position]
            holders = postings.items[postings.starts[term] : postings.starts[term + 1]]
            for at, document in enumerate(holders):
                prefetch(sums, np.int64(holders[min(at + 24, len(holders) - 1)]))
                touched[count] = document
                count += sums[document] == 0
                sums[document] += weights[position]
        found, scores = best.found[query], best.scores[query]
        for at, document in enumerate(touched[:count]):
            prefetch(sums, np.int64(touched[min(at + 24, count - 1)]))
            prefetch(scales, np.int64(touched[min(at + 24, count - 1)]))
            score, sums[document], place = sums[document] * scales[document], 0, len(found)
            while place and (score > scores[place - 1] or (score == scores[place - 1] and document < found[place - 1])):
                place -= 1
                if place + 1 < len(found):
                    found[place + 1], scores[place + 1] = found[place], scores[place]
            if place < len(found):
                found[place], scores[place] = document, score
