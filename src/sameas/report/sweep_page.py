"""A sweep as one page that opens offline, and its plots as the plain dictionaries that plotly.js draws."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from sameas.evaluate.ranges import F1_TOLERANCE, show_value, within_ranges
from sameas.report.page import BLUE, ORANGE, Figure, render_with_plots
from sameas.report.redaction import redacted_warnings
from sameas.report.tables import file_name

MEASURES = {
    "f1": "F1",
    "precision": "Precision",
    "recall": "Recall",
    "relative_time": "Time, relative to the fastest",
    "links_megabytes": "Memory of the links, MB",
}
LABELS = {
    "vector_length": "Vector length",
    "similarity_threshold": "Similarity threshold",
    "distance_threshold": "Distance threshold",
    "bucket_length": "Bucket length",
    "hash_tables": "Hash tables",
    "use_address": "Address in the string",
    "use_city": "City in the string",
    "use_country": "Country in the string",
}
_SHARES = ("f1", "precision", "recall")
_COLOURS = {"tfidf": BLUE, "word2vec": ORANGE}
_LAYOUT = {"margin": {"l": 55, "r": 10, "t": 10, "b": 45}, "showlegend": False, "font": {"size": 11}}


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


def with_plotted_measures(trials: pl.DataFrame) -> pl.DataFrame:
    """The finished trials, with time and memory in the units of the plots."""
    return trials.drop_nulls("f1").with_columns(
        relative_time=pl.col("seconds") / pl.col("seconds").min(), links_megabytes=pl.col("links_bytes") / 1e6
    )


def scale_of(trials: pl.DataFrame, parameter: str) -> dict[str, Any]:
    """A parameter of one method's trials as `values` on the scale that it was drawn on, with a `title` to match."""
    values = trials[parameter].cast(pl.Float64)
    if _is_logarithmic(trials, parameter):
        return {"values": values.log10().to_list(), "title": f"{LABELS[parameter]}, log10"}
    return {"values": values.to_list(), "title": LABELS[parameter]}


def scatter(trials: pl.DataFrame, parameter: str, measure: str) -> Figure:
    """One measure against one parameter, with the least-squares line. The page colours the points."""
    x, y = trials[parameter].cast(pl.Float64).to_numpy(), trials[measure].to_numpy()
    logarithmic = _is_logarithmic(trials, parameter)
    points = {"type": "scatter", "mode": "markers", "x": x.tolist(), "y": y.tolist()}
    data = [points | {"text": [f"trial {trial}" for trial in trials["trial"]], "name": ""}]
    title = LABELS[parameter]
    if np.ptp(x) > 0:
        ends = np.array([x.min(), x.max()])
        on_scale = np.log10 if logarithmic else np.asarray
        slope, intercept = np.polyfit(on_scale(x), y, 1)
        line = {"x": ends.tolist(), "y": (slope * on_scale(ends) + intercept).tolist(), "hoverinfo": "skip"}
        data.append({"type": "scatter", "mode": "lines", "line": {"color": "#777", "dash": "dot", "width": 1}} | line)
        title += f" (slope {slope:.3g}{' a decade' * logarithmic})"
    xaxis: dict[str, Any] = {"title": {"text": title}, "type": "log" if logarithmic else "linear", "zeroline": False}
    if trials[parameter].dtype == pl.Boolean:
        xaxis |= {"tickvals": [0, 1], "ticktext": ["no", "yes"], "range": [-0.5, 1.5]}
    elif logarithmic:
        xaxis["dtick"] = 1
    return {"data": data, "layout": _LAYOUT | {"xaxis": xaxis, "yaxis": _measure_axis(measure)}}


def combined(trials: pl.DataFrame, parameters: Sequence[str]) -> Figure:
    """A plot of the trials in the space of three parameters, with F1 as the colour."""
    scales = dict(zip("xyz", (scale_of(trials, parameter) for parameter in parameters), strict=True))
    marker = {"size": 4, "color": trials["f1"].to_list(), "colorscale": "Viridis", "cmin": 0, "cmax": 1}
    points = {
        "type": "scatter3d",
        "mode": "markers",
        "marker": marker | {"colorbar": {"title": {"text": "F1"}, "thickness": 12}},
        "hovertemplate": "F1 %{marker.color:.3f}<extra></extra>",
    }
    scene = {f"{axis}axis": {"title": {"text": scale["title"]}} for axis, scale in scales.items()}
    return {
        "data": [points | {axis: scale["values"] for axis, scale in scales.items()}],
        "layout": _LAYOUT | {"scene": scene | {"camera": {"eye": {"x": 1.6, "y": -1.6, "z": 0.9}}}},
    }


def comparisons(trials: pl.DataFrame, ranges: pl.DataFrame) -> dict[str, list[Figure]]:
    """The methods side by side on each measure: over all the trials, and over those within the best ranges."""
    subsets = {"All trials": trials, "Trials within the best ranges": within_ranges(trials, ranges)}
    return {title: [_violins(subset, measure) for measure in MEASURES] for title, subset in subsets.items()}


def _violins(trials: pl.DataFrame, measure: str) -> Figure:
    shape = {"type": "violin", "spanmode": "hard", "points": "all", "pointpos": 0, "marker": {"size": 3}}
    data = [
        shape | {"name": method, "y": own[measure].to_list(), "line": {"color": _COLOURS[method], "width": 1}}
        for (method,), own in trials.group_by("method", maintain_order=True)
    ]
    return {"data": data, "layout": _LAYOUT | {"yaxis": _measure_axis(measure)}}


def _measure_axis(measure: str) -> dict[str, Any]:
    span = {"range": [-0.04, 1.04]} if measure in _SHARES else {"rangemode": "tozero"}
    return {"title": {"text": MEASURES[measure]}, "zeroline": False, **span}


def _is_logarithmic(trials: pl.DataFrame, parameter: str) -> bool:
    return parameter == "bucket_length" or (parameter == "vector_length" and trials["method"][0] == "tfidf")
