"""Link or deduplicate with a model, or with match rules, that the settings state."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from sameas.explicit.binding import bind
from sameas.explicit.deciding import decide, match_by_rules, score_blocks
from sameas.explicit.fitting import fit
from sameas.explicit.frequencies import tally_values
from sameas.explicit.loss import share_lost
from sameas.explicit.saving import describe_explicit, saved_tallies
from sameas.explicit.weighing import Weigher
from sameas.fields.plan import Plan
from sameas.files.tables import Source, Table
from sameas.jobs.reading import read_and_plan
from sameas.labels.pairs import find_labels, labelled_ids, read_labels, still_true
from sameas.model.saved import Model
from sameas.result.aggregates import count_weights
from sameas.result.itemising import Itemiser
from sameas.result.result import Result, draft_result
from sameas.result.stated_itemising import RuleItemiser, StatedItemiser
from sameas.runtime.arrays import Array
from sameas.runtime.pairs import unpack_pairs
from sameas.runtime.progress import Progress
from sameas.scoring.scorer import Scores
from sameas.settings.explicit import Explicit
from sameas.settings.options import Settings


def run_explicit(
    sources: Sequence[Source],
    settings: Settings,
    explicit: Explicit,
    model: Model | None,
    labelled: Source | None,
    encoding: str | None,
    progress: Progress,
) -> Result:
    progress.begin("reading")
    tables, plan = read_and_plan(sources, settings, model, encoding)

    progress.begin("cleaning")
    known, plan = still_true(read_labels(labelled, encoding), tables, plan)
    binding = bind(explicit, tables, plan, model.habits() if model else None, labelled_ids(known, len(tables)))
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
        people, itemiser, scores = match_by_rules(binding), RuleItemiser(binding), None
        model = model or describe_explicit(plan, settings, records, None, {})
        compared, lost = len(people.resolved.scores.pairs), None
    else:
        progress.begin("fitting")
        if model:
            learned = model.learned()
            tallies = saved_tallies(model, learned)
        else:
            tallies = tally_values(binding, encoding)
            learned, doubts = fit(binding, tallies, labels)
            model, warnings = describe_explicit(plan, settings, records, learned, tallies), [*warnings, *doubts]

        advance = progress.begin("scoring")
        weigher = Weigher(binding, learned, tallies)
        scores, compared = score_blocks(binding, weigher, learned.share, settings, labels, advance, discard)

        progress.begin("resolving")
        people = decide(binding, weigher, scores, learned.share, settings, labels)
        lost, itemiser = share_lost(binding, learned), StatedItemiser(binding, weigher, learned)

    progress.begin("tabulating")
    plan = replace(plan, warnings=(*plan.warnings, *warnings))
    return draft_result(
        tables,
        plan,
        settings,
        records,
        people,
        model,
        compared,
        progress,
        labels=labels,
        lost_share=lost,
        itemiser=itemiser,
        scores=scores,
        unkept=sum(unkept),
        encoding=encoding,
        further={"pair_counts": counts},
    )()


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
