"""Screen the lists' own names, altered, and the real customers, at several cut-offs."""

from dataclasses import replace

import numpy as np
import polars as pl

from sameas.fields.cells import Cells
from sameas.fields.plan import ColumnPlan, FieldPlan, Plan
from sameas.jobs.screening import Controls, Inputs, run_screening
from sameas.labels.seen import digests
from sameas.model.saved import Model
from sameas.result.selftest import SelfTest
from sameas.runtime.progress import Progress
from sameas.runtime.threads import in_batches
from sameas.screening.alterations import alter
from sameas.screening.columns import read_profiles
from sameas.screening.hits import outweighed, probabilities
from sameas.screening.matcher import Matcher, least_weight
from sameas.screening.model import make_matcher, rival_lead
from sameas.screening.parties import Parties
from sameas.settings.screening import Screening

CUT_OFFS = (0.001, 0.01, 0.1, 0.5, 0.9)
MOST_PARTIES = 2000  # enough to know a recall near 95% to within a point
_CASES = Plan(
    (),
    (
        FieldPlan("name", "name", ((ColumnPlan("name", "full_name"),),)),
        FieldPlan("identifier", "identifier", ((ColumnPlan("identifier", "identifier"),),)),
        FieldPlan("birth_date", "date", ((ColumnPlan("birth_date", "date"),),)),
    ),
)


def run_selftest(inputs: Inputs, screening: Screening, model: Model | None, seed: int, progress: Progress) -> SelfTest:
    cut_offs = sorted({*CUT_OFFS, screening.alert_probability})
    lenient = replace(screening, alert_probability=cut_offs[0])
    real, parties = run_screening(inputs, lenient, model, Controls(), progress)
    cases = _screen_cases(
        parties, make_matcher(parties, real.model, lenient), seed, screening.prior, rival_lead(real.model)
    )

    def alerts_at(cut_off: float) -> pl.Expr:
        return (pl.col("by_rule") | (pl.col("weight") >= least_weight(screening.prior, cut_off))).fill_null(False)

    kinds, rows = cases.group_by("given", "alteration", maintain_order=True), real.run["outcome"]["rows"]
    recall = pl.concat(kinds.agg(cut_off=pl.lit(cut), cases=pl.len(), recall=alerts_at(cut).mean()) for cut in cut_offs)
    alerted = pl.col("customer_id").n_unique()
    rates = pl.concat(
        real.every_alert.filter(alerts_at(cut)).select(
            cut_off=pl.lit(cut), alerts=pl.len(), customers=alerted, per_1000_rows=1000 * alerted / max(rows, 1)
        )
        for cut in cut_offs
    )
    outcome = {"rows": rows, "seed": seed, "parties": parties.frame.height, **vars(screening)}
    run = real.run | {
        "job": "selftest",
        "outcome": outcome | {"parties_tested": min(parties.frame.height, MOST_PARTIES)},
    }
    return SelfTest(recall, rates, cases, run, real.inputs)


def _screen_cases(parties: Parties, matcher: Matcher, seed: int, prior: float, lead: float) -> pl.DataFrame:
    """Each test customer, with its hit on the party that it was made from, if there is one."""
    # The same draws on every machine and in every version, so that an auditor can repeat the test.
    draws = digests(f"{seed} " + parties.frame["list_id"]).str.head(8).str.to_integer(base=16) // 2
    frame = parties.frame.with_columns(party=np.arange(parties.frame.height, dtype=np.int32), draw=draws)
    cases = alter(frame.sort("draw", "list", "list_id").head(MOST_PARTIES)).with_row_index("case")

    lists = frame["list"].rle_id().to_numpy()

    def screen(batch: slice) -> pl.DataFrame:
        some = cases[batch]
        hits = matcher.screen(read_profiles(Cells.of_rows(some), _CASES, {})[0])
        alone = probabilities(hits.weights, prior, np.arange(len(hits.weights)))
        found = {"party": hits.parties, "probability": alone, "same_name": hits.same_name}
        found |= {"by_rule": hits.by_rule, "weight": hits.weights}
        rivals = hits.customers * (lists[-1] + 1) + lists[hits.parties]
        shown = ~outweighed(hits.weights, hits.by_rule, hits.listed_names, rivals, lead)
        return pl.DataFrame({"case": some["case"].gather(hits.customers), **found}).filter(shown)

    hits = pl.concat(in_batches(screen, cases.height, 1 << 13))
    cases = cases.join(hits, ["case", "party"], "left", maintain_order="left")
    return frame.select("list", "list_id")[cases["party"]].hstack(cases.drop("case", "party"))
