"""A sweep as one page that opens offline."""

from pathlib import Path
from typing import Any

import jinja2
import polars as pl
from plotly.offline import get_plotlyjs

from sameas.result.ranges import F1_TOLERANCE, show_value
from sameas.result.sweep_plots import LABELS, MEASURES, combined, comparisons, scale_of, scatter, with_plotted_measures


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
    template = jinja2.Template(
        Path(__file__).with_name("sweep.html").read_text(encoding="utf-8"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    page: str = template.render(
        run=run,
        methods=methods,
        comparisons=comparisons(plotted, ranges) if methods else {},
        labels=LABELS,
        show_value=show_value,
        tolerance=F1_TOLERANCE,
        plotly=get_plotlyjs(),
    )
    return page
