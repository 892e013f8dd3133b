"""Explain any two records of a result. Only their rows, and those of their rivals, are cleaned."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.explain.explanation import Explanation
from sameas.explain.itemising import FieldItemiser, Itemiser, NameItemiser
from sameas.explain.stated_itemising import RuleItemiser, SimilarityItemiser, StatedItemiser
from sameas.fields.ids import read_ids
from sameas.fields.infer import infer_plan
from sameas.fields.plan import Plan
from sameas.fields.records import prepare
from sameas.fields.tokens.tokens import Tokens
from sameas.files.tables import Table
from sameas.methods.embedding.corpus import make_corpus
from sameas.methods.explicit.binding import bind
from sameas.methods.explicit.saving import saved_tallies
from sameas.methods.explicit.weighing import Weigher
from sameas.model.saved import ExplicitModel, FieldModel, Model, NameOnlyModel
from sameas.model.weights import make_rarities
from sameas.resolve.clusters import LARGE_CLUSTER
from sameas.result.sampling import Rows, describe_pairs
from sameas.result.scored import Scored, link_ends, scored_links
from sameas.runtime.arrays import Array, Ints
from sameas.settings.options import Settings
from sameas.settings.toml import settings_from_dict

ROUNDING = 0.0051  # bits: half the last digit of a weight in links.csv


class Explainer:
    """Explains any pair of a result's records. `scored` is None for a result that kept only its links."""

    def __init__(
        self,
        tables: Sequence[Table],
        run: dict[str, Any],
        model: Model | None,
        links: pl.DataFrame,
        clusters: pl.DataFrame | None,
        scored: Scored | None,
    ) -> None:
        self._run, self._model, self._links, self._clusters, self._scored = run, model, links, clusters, scored
        self._settings = settings = settings_from_dict(run["settings"])
        self._plan = model.plan_for(tables, settings) if model else infer_plan(tables, settings)
        self._rows = Rows(tables, *read_ids(tables, self._plan))

    def __call__(self, first_id: str, second_id: str) -> Explanation:
        ids, (a, b) = pl.concat(self._rows.ids), self._find(first_id, second_id)
        scored = self._scored or self._links_of(ids[a], ids[b])
        pairs = scored.with_rivals(pl.DataFrame({"a": [a], "b": [b]}).cast(pl.Int32), ids)
        before = pairs["weight"][0]
        pair = self._explain(pairs, np.union1d(pairs["a"], pairs["b"]))
        if before is None or abs(before - (pair.weight or 0.0)) <= ROUNDING:
            return pair
        changed = f"The run found a weight of {before:.2f}. The records, or sameas, have changed since."
        return replace(pair, notes=(changed, *pair.notes))

    def _explain(self, pairs: pl.DataFrame, positions: Array) -> Explanation:
        """The first of `pairs`, from the rows at these sorted `positions`."""
        rows = self._rows
        few = [replace(table, frame=own) for table, (own, _) in zip(rows.tables, rows.of(positions), strict=True)]
        itemiser, records = bind_model(few, self._plan, self._settings, self._model)
        itemiser.allow_for_lesson(self._model)

        def record_of(some: Array) -> Ints:
            return records[np.searchsorted(positions, some)]

        found = describe_pairs(rows, pairs, itemiser, record_of)
        pair = found.explain(*found.pairs.row(0)[:2])
        cluster, crowded = self._cluster(pair)
        by_rules = isinstance(itemiser, RuleItemiser)
        if by_rules:
            pair = replace(pair, status="labelled" if pair.status == "labelled" else "scored")
        elif pair.status == "never proposed" and pair.similarity is not None and crowded:
            pair = replace(pair, decision="match", status="scored")
        elif pair.probability is None and self._scored is None:
            pair = replace(pair, status="unknown")
        left, right = record_of(np.array(pairs.select("a", "b").row(0)))
        return replace(pair, notes=(*self._notes(pair, identical=left == right, by_rules=by_rules), *cluster))

    def _find(self, first_id: str, second_id: str) -> tuple[int, int]:
        """The positions of the two ids. They are taken as left and right if they can be, and else the other way."""
        ids, names = self._rows.ids, [table.name for table in self._rows.tables]
        if len(ids) == 1 and first_id == second_id:
            raise InputError(f"both ids are {first_id!r}. Give the ids of two records.")
        found = [[own.index_of(id) for own in (ids[0], ids[-1])] for id in (first_id, second_id)]
        for (a, _), (_, b) in (found, found[::-1]):
            if a is not None and b is not None:
                return a, b + len(ids[0]) * (len(ids) - 1)
        for id, places in zip((first_id, second_id), found, strict=True):
            if places == [None, None]:
                advice = "Give it exactly as it is written there, or as the row number if there is no id column."
                raise InputError(f"no record of {' or '.join(names)} has the id {id!r}. {advice}")
        name = names[found[0][0] is None]
        raise InputError(f"{first_id!r} and {second_id!r} are both in {name}. Give one id from each table.")

    def _links_of(self, *wanted: str) -> Scored:
        ids = self._rows.ids
        links = self._links.filter(pl.col("left_id").is_in(wanted) | pl.col("right_id").is_in(wanted))
        return scored_links(links, link_ends(links, ids), sum(map(len, ids)))

    def _notes(self, pair: Explanation, *, identical: bool, by_rules: bool) -> Iterator[str]:
        if identical:
            yield "The two rows are identical after cleaning."
        if pair.status == "never proposed":
            labels = "To have it decided, list it in --labels."
            yield labels if self._model else "To let more pairs through, raise distance_threshold or hash_tables."
        if by_rules:
            yield "A pair matches if it meets every condition of any one rule."
        elif pair.status == "scored" and pair.probability is not None and pair.similarity is None:
            upper, lower = (self._run["outcome"][f"{cut}_probability"] for cut in ("match", "review"))
            yield f"Pairs match from probability {min(upper, 1):.6g}, and are for review from {lower:.6g}."
            if pair.decision == "review" and pair.probability < lower:
                yield "This pair is for review all the same, because by itself it would be a match."

    def _cluster(self, pair: Explanation) -> tuple[list[str], bool]:
        """A note on the clusters of the two, and whether they share one that is too large to list all its pairs."""
        if self._clusters is None:
            return [], False
        ours, theirs = self._clusters.filter(pl.col("id").is_in([pair.left_id, pair.right_id]))["cluster_id"]
        if ours != theirs:
            return ["They are in different clusters."], False
        size = int((self._clusters["cluster_id"] == ours).sum())
        crowded = size > LARGE_CLUSTER
        remark = ", which need not list every pair" if crowded else ""
        return [f"Both are in cluster {ours!r}, of {size:,} records{remark}."], crowded


def bind_model(tables: Sequence[Table], plan: Plan, settings: Settings, model: Model | None) -> tuple[Itemiser, Ints]:
    """The saved model applied to these rows, and the record of each of their ids."""
    if model is None:
        corpus, options = make_corpus(tables, plan, settings.embedding), settings.embedding
        itemiser = SimilarityItemiser(corpus, options.comparator, options.similarity_threshold)
        return itemiser, np.arange(sum(map(len, corpus.ids)), dtype=np.int32)
    if isinstance(model, ExplicitModel):
        binding = bind(model.explicit, tables, plan, model.cleaning())
        if model.explicit.match_rules:
            return RuleItemiser(binding), binding.records.record_of
        learned = model.learned()
        weigher = Weigher(binding, learned, saved_tallies(model, learned))
        return StatedItemiser(binding, weigher, learned), binding.records.record_of
    records = prepare(tables, plan, model.cleaning(), as_words=plan.only_name)
    if isinstance(model, NameOnlyModel):
        (field,) = (field for field in records.fields if isinstance(field, Tokens))
        return NameItemiser(records, field, model.learned()), records.record_of
    assert isinstance(model, FieldModel)
    fitted = model.bind(records)
    rarities = make_rarities(records.comparisons, fitted.frequencies)
    return FieldItemiser(records, rarities, fitted.parameters), records.record_of
