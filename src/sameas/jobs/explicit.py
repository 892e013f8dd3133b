"""Link or deduplicate with a model, or with match rules, that the settings state."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from sameas.explicit.binding import Binding, count_lines
from sameas.explicit.deciding import decide, match_by_rules, score_blocks
from sameas.explicit.fitting import fit
from sameas.explicit.frequencies import tally_values
from sameas.explicit.loss import share_lost
from sameas.explicit.saving import describe_explicit, saved_tallies
from sameas.explicit.subjects import find_subjects, narrow_plan
from sameas.explicit.weighing import Weigher
from sameas.fields.plan import Plan
from sameas.fields.records import prepare
from sameas.files.tables import Source, Table
from sameas.jobs.reading import read_and_plan
from sameas.labels.pairs import find_labels, labelled_ids, read_labels
from sameas.model.saved import Model
from sameas.result.result import Result, make_result
from sameas.runtime.progress import Progress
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
    known = read_labels(labelled, encoding)
    binding = _bind(explicit, tables, plan, model, labelled_ids(known, len(tables)))
    records, plan = binding.records, binding.plan
    labels = find_labels(known, records)
    warnings = [f"A table has no value for {name!r}, so it is met by no pair." for name in binding.empty_subjects()]

    progress.begin("searching")
    binding.check_sizes(training=model is None)
    counts = binding.count_pairs(training=model is None)

    if explicit.match_rules:
        people = match_by_rules(binding)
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
        scores, compared = score_blocks(binding, weigher, learned.share, settings, labels, advance)

        progress.begin("resolving")
        people = decide(binding, weigher, scores, learned.share, settings, labels)
        lost = share_lost(binding, learned)

    progress.begin("tabulating")
    plan = replace(plan, warnings=(*plan.warnings, *warnings))
    result = make_result(
        tables, plan, settings, records, people, model, compared, progress, labels=labels, lost_share=lost
    )
    result = replace(result, run=result.run | {"pair_counts": counts})
    return _without_estimates(result) if explicit.match_rules else result


def _without_estimates(result: Result) -> Result:
    """Rules give no weight, and cannot say how many matches are false or missed."""
    outcome = {name: value for name, value in result.run["outcome"].items() if not name.startswith("expected_")}
    links = result.links.with_columns(weight=pl.lit(None, pl.Float64))
    return replace(result, links=links, run=result.run | {"outcome": outcome})


def preview_rules(explicit: Explicit, tables: Sequence[Table], plan: Plan) -> list[str]:
    """The pairs that each rule would give, in words. Nothing is fitted or scored."""
    return list(count_lines(_bind(explicit, tables, plan, None, ()).count_pairs(training=True), explicit.most_pairs))


def _bind(
    explicit: Explicit, tables: Sequence[Table], plan: Plan, model: Model | None, apart: Sequence[pl.Series]
) -> Binding:
    subjects = find_subjects(plan, explicit.subjects())
    plan = narrow_plan(plan, list(subjects.values()))
    return Binding(
        explicit, subjects, tables, plan, prepare(tables, plan, model.habits() if model else None, apart=apart)
    )
