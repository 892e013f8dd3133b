"""A sweep as one page that opens offline."""

from typing import Any

import polars as pl

from sameas.evaluate.ranges import F1_TOLERANCE, show_value
from sameas.report.page import render_with_plots
from sameas.report.redaction import redacted_warnings
from sameas.report.sweep_plots import LABELS, MEASURES, combined, comparisons, scale_of, scatter, with_plotted_measures
from sameas.report.tables import file_name


def render_page(trials: pl.DataFrame, ranges: pl.DataFrame, best: list[dict[str, Any]], run: dict[str, Any]) -> str:
    plotted, parameters = with_plotted_measures(trials), run["sweep"]["parameters"]
    methods = []
    for trial in best:
        own = plotted.filter(method=trial["method"])
        methods.append(
            {
                "best": trial,
                "ranges": ranges.filter(method=trial["method"]).to_dicts(),
                "scales": {name: scale_of(own, name) for name in parameters},
                "scatters": {name: [scatter(own, name, measure) for measure in MEASURES] for name in parameters},
                "combined": combined(own, parameters[:3]),
            }
        )
    return render_with_plots(
        "sweep.html",
        run=run,
        warnings=redacted_warnings(run),
        file_name=file_name,
        methods=methods,
        comparisons=comparisons(plotted, ranges) if methods else {},
        labels=LABELS,
        show_value=show_value,
        tolerance=F1_TOLERANCE,
    ).decode()
