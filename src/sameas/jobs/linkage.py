"""Link two tables, or deduplicate one."""

from collections.abc import Sequence

import numpy as np

from sameas.fields.records import prepare
from sameas.files.tables import Source
from sameas.jobs.reading import read_and_plan
from sameas.jobs.training import train
from sameas.model.classes import MATCH
from sameas.model.frequencies import record_rarities
from sameas.model.saved import Model, describe_model
from sameas.model.weights import make_rarities
from sameas.resolve.people import resolve_table, resolve_tables
from sameas.result.result import Result, make_result
from sameas.runtime.progress import Progress
from sameas.runtime.threads import each
from sameas.scoring.scorer import Scorer
from sameas.search.candidates import Search
from sameas.settings.options import Settings


def run(
    sources: Sequence[Source], settings: Settings, model: Model | None, encoding: str | None, progress: Progress
) -> Result:
    progress.begin("reading")
    tables, plan = read_and_plan(sources, settings, model, encoding)

    progress.begin("cleaning")
    records = prepare(tables, plan, model.habits() if model else None)

    advance = progress.begin("searching")
    search = Search(records, each(record_rarities, records.comparisons))
    candidates = search.across(advance)

    advance = progress.begin("fitting")
    if model:
        fitted = model.bind(records)
        rarities = make_rarities(records.comparisons, fitted.frequencies)
    else:
        fitted, rarities = train(records, candidates, advance)

    progress.begin("scoring")
    score = Scorer(records, rarities, fitted.parameters)
    scores = score(candidates.reaching(fitted.least_bounds))

    progress.begin("resolving")
    share, sure = float(fitted.parameters.shares[MATCH]), min(max(settings.review_probability, 0.5), 1 - 1e-9)
    cut = float(np.log2(sure / (1 - sure)))
    if records.linking:
        people = resolve_tables(records, scores, score, search.around, share, cut, settings.cardinality)
    else:
        people = resolve_table(records, scores, score, share, cut)

    progress.begin("tabulating")
    model = model or describe_model(plan, settings, records, fitted)
    return make_result(tables, plan, settings, records, people, model, len(scores.pairs), progress)
