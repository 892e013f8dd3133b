"""Link or deduplicate with a model, or with match rules, that the settings state."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from sameas.explain.itemising import Itemiser
from sameas.explain.stated_itemising import RuleItemiser, StatedItemiser
from sameas.fields.plan import Plan
from sameas.files.tables import Source, Table
from sameas.labels.pairs import find_labels, labelled_ids, read_labels, still_true
from sameas.methods.explicit.binding import bind
from sameas.methods.explicit.deciding import decide, match_by_rules, score_blocks
from sameas.methods.explicit.fitting import fit
from sameas.methods.explicit.frequencies import tally_values
from sameas.methods.explicit.loss import share_lost
from sameas.methods.explicit.saving import describe_explicit, saved_tallies
from sameas.methods.explicit.weighing import Weigher
from sameas.model.saved import ExplicitModel, Model
from sameas.result.aggregates import count_weights
from sameas.result.assembling import Draft, Linkage, draft_result
from sameas.result.job import Job
from sameas.runtime.arrays import Array
from sameas.runtime.pairs import unpack_pairs
from sameas.scoring.scorer import Scores
from sameas.settings.explicit import Explicit


def run_explicit(job: Job, model: Model | None, labelled: Source | None) -> Draft:
    """Fit the stated model, unless it was saved, and apply it; or apply the match rules."""
    tables, settings, explicit, progress = job.tables, job.settings, job.settings.explicit, job.progress
    assert explicit is not None and isinstance(model, ExplicitModel | None)
    progress.begin("cleaning")
    known, plan = still_true(read_labels(labelled, job.encoding), tables, job.plan)
    binding = bind(explicit, tables, plan, model.cleaning() if model else None, labelled_ids(known, len(tables)))
    records, plan = binding.records, binding.plan
    labels = find_labels(known, records)
    warnings = [f"A table has no value for {name!r}, so it is met by no pair." for name in binding.empty_subjects()]

    progress.begin("searching")
    binding.check_sizes(training=model is None)
    counts = binding.count_pairs(training=model is None)

    unkept: list[Array] = []

    def discard(some: Scores) -> None:
        unkept.append(count_weights(some.weights, records.row_pairs(*unpack_pairs(some.pairs))))

    itemiser: Itemiser
    if explicit.match_rules:
        resolution, itemiser, scores = match_by_rules(binding), RuleItemiser(binding), None
        model = model or describe_explicit(plan, settings, records, None, {})
        compared, lost = len(resolution.resolved.scores.pairs), None
    else:
        progress.begin("fitting")
        if model:
            learned = model.learned()
            tallies = saved_tallies(model, learned)
        else:
            tallies = tally_values(binding, job.encoding)
            learned, doubts = fit(binding, tallies, labels)
            model, warnings = describe_explicit(plan, settings, records, learned, tallies), [*warnings, *doubts]

        advance = progress.begin("scoring")
        weigher = Weigher(binding, learned, tallies)
        scores, compared = score_blocks(binding, weigher, learned.share, settings, labels, advance, discard)

        progress.begin("resolving")
        resolution = decide(binding, weigher, scores, learned.share, settings, labels)
        lost, itemiser = share_lost(binding, learned), StatedItemiser(binding, weigher, learned)

    progress.begin("tabulating")
    job = replace(job, plan=replace(plan, warnings=(*plan.warnings, *warnings)))
    draft = draft_result(
        job, Linkage(records, resolution, labels, model, itemiser, compared, scores, lost, sum(unkept))
    )
    draft = draft._replace(run=draft.run | {"pair_counts": counts})
    return _without_estimates(draft) if explicit.match_rules else draft


def _without_estimates(draft: Draft) -> Draft:
    """Rules give no weight, and cannot say how many matches are false or missed."""
    outcome = {name: value for name, value in draft.run["outcome"].items() if not name.startswith("expected_")}
    links, scored = draft.tables.links.with_columns(weight=pl.lit(None, pl.Float64)), draft.tables.scored
    if scored is not None:
        scored = scored._replace(pairs=scored.pairs.with_columns(weight=pl.lit(None, pl.Float32)))
    tables = draft.tables._replace(links=links, scored=scored)
    return draft._replace(tables=tables, run=draft.run | {"outcome": outcome})


def preview_rules(explicit: Explicit, tables: Sequence[Table], plan: Plan) -> list[str]:
    """The pairs that each rule would give, in words. Nothing is fitted or scored."""
    return list(_count_lines(bind(explicit, tables, plan).count_pairs(training=True), explicit.most_pairs))


def _count_lines(counts: dict[str, Any], most: int) -> Iterator[str]:
    """`Binding.count_pairs` in words."""
    for setting, own in counts.items():
        if setting == "all_pairs":
            continue
        heading = f"{setting}:"
        if "reduction_ratio" in own:
            about = "about " if any(rule["estimated"] for rule in own["rules"]) else ""
            heading += f" {about}{own['pairs']:,} of {counts['all_pairs']:,} pairs"
            heading += f", reduction ratio {own['reduction_ratio']:.6f}"
        yield heading
        for rule in own["rules"]:
            about = "about " if rule["estimated"] else ""
            new = f", {about}{rule['new_pairs']:,} new" if rule["new_pairs"] != rule["pairs"] else ""
            excess = f"; REFUSED, as most_pairs is {most:,}" if rule["pairs"] > most else ""
            yield f"  {rule['rule']}: {rule['pairs']:,} pairs{new}; largest block {rule['largest_block']:,}{excess}"
