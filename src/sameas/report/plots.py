"""The charts of the report, as the plain dictionaries that plotly.js draws. Each takes a table of `aggregates`."""

from collections.abc import Iterator
from html import escape
from math import log10
from typing import Any

import numpy as np

from sameas.report.page import BLUE, GREY, ORANGE, Figure
from sameas.report.summary import rounded

type Columns = dict[str, list[Any]]
_NONE = 0.1  # stands for a count of 0, below the foot of a log scale
_ROW = 17  # pixels for each level
_LABEL, _HEADING = 44, 30  # characters, of which bold ones are wider
_DECISIONS = {"non_match": ("non-match", GREY), "match": ("match", BLUE), "review": ("review", ORANGE)}
_GRID = {"gridcolor": "#e9ecef", "zeroline": False, "automargin": True, "ticklabelstandoff": 4, "fixedrange": True}
_COUNTS = {"type": "log", "dtick": 1, "tickformat": ",d"}


def weights(table: Columns) -> Figure:
    """Log frequency against weight."""
    bits, data = [table["weight"][0] - 1, *table["weight"], table["weight"][-1] + 1], []
    for key, (name, colour) in _DECISIONS.items():
        counts = [0, *table[key], 0]
        steps = _line(bits, [count or _NONE for count in counts], name, colour) | {"mode": "lines", "fill": "tozeroy"}
        style = {"line": {"color": colour, "shape": "hvh", "width": 1.5}, "fillcolor": f"{colour}38"}
        data.append(steps | style | {"customdata": counts, "hovertemplate": "%{customdata:,} pairs at %{x} bits"})
    cuts = list(_crossings(table))
    lines = [
        {"type": "line", "x0": at, "x1": at, "yref": "paper", "y0": 0, "y1": 1, "line": {"width": 1.2, "dash": "dash"}}
        for _, at in cuts
    ]
    labels = [
        {"text": f"{name} cut-off", "x": at, "yref": "paper", "y": 1, "showarrow": False, "yanchor": "bottom"}
        | {"xanchor": "right" if name == "review" else "left"}
        for name, at in cuts
    ]
    most = max(max(table[key]) for key in _DECISIONS)
    yaxis = _axis("Pairs (log scale)", **_COUNTS, range=[-0.3, log10(max(most, 10)) + 0.1])
    layout = {"shapes": lines, "annotations": labels}
    return _figure(data, _axis("Weight, in bits"), yaxis, height=360, **layout)


def _crossings(table: Columns) -> Iterator[tuple[str, float]]:
    """For each cut-off, the weight that as many pairs exceed as passed it, or else that three in four of those do."""
    bits, counts = np.array(table["weight"][::-1]), np.array([table[key][::-1] for key in _DECISIONS])
    for name, passed in (("review", counts[1:].sum(0)), ("match", counts[1])):
        if any(table[name]):
            as_many = np.searchsorted(counts.sum(0).cumsum(), passed.sum())
            yield name, float(bits[max(as_many, np.searchsorted(passed.cumsum(), 3 / 4 * passed.sum()))]) - 0.5


def fields(table: Columns) -> Figure:
    data = [
        {"type": "bar", "orientation": "h", "x": table[key], "name": name, "marker": {"color": colour}}
        | {"hovertemplate": "%{x:.1f} bits"}
        for key, name, colour in (("match", "matches", BLUE), ("non_match", "non-matches", GREY))
    ]
    ticks = [_label(", ".join(columns)) for columns in table["columns"]]
    xaxis = _axis("Mean weight, in bits", zeroline=True, zerolinecolor="#999")
    return _figure(data, xaxis, _categories(ticks), height=32 * len(ticks) + 100)


def levels(table: Columns) -> Figure:
    """The weight of each level and, beside it, its m and u. Each comparison has a row for a heading."""
    rows, ticks = [], list[str]()
    for at, (comparison, level) in enumerate(zip(table["comparison"], table["level"], strict=True)):
        if at == 0 or comparison != table["comparison"][at - 1]:
            ticks.append(f"<b>{_label(comparison, _HEADING)}</b>")
        rows.append(len(ticks))
        ticks.append(_label(level))
    bits, shares = table["weight"], None not in table["m"]
    across = {"y": rows, "orientation": "h", "showlegend": False}
    spread = {
        "array": [rare - own for rare, own in zip(table["rare"], bits, strict=True)],
        "arrayminus": [own - common for common, own in zip(table["common"], bits, strict=True)],
    }
    data = [
        {"type": "bar", "x": bits, "marker": {"color": [BLUE if own > 0 else ORANGE for own in bits]}, **across}
        | {"error_x": spread | {"thickness": 1, "width": 0, "color": "#333"}, "hovertemplate": "%{x:.2f} bits"}
    ]
    top = {"side": "top", "zeroline": True, "zerolinecolor": "#999"}
    layout: dict[str, Any] = {}
    for number, (key, whom, colour) in enumerate([("m", "matches", BLUE), ("u", "strangers", GREY)] * shares, 2):
        bar = {"type": "bar", "x": table[key], "xaxis": f"x{number}", "marker": {"color": colour}, **across}
        labels = {"text": [_share(share) for share in table[key]], "textposition": "outside", "cliponaxis": False}
        data.append(bar | labels | {"constraintext": "none", "textfont": {"size": 10}, "hoverinfo": "skip"})
        span = {"domain": [0.26 * number - 0.02, 0.26 * number + 0.22], "range": [0, 1.25], "tickvals": [0, 1]}
        layout[f"xaxis{number}"] = _axis(f"{key}: of {whom}", **top, **span, tickformat=".0%", tickangle=0)
    data = [trace | {"name": ""} for trace in data]
    xaxis = _axis("Weight, in bits", **top, domain=[0, 0.46 if shares else 1])
    yaxis = _categories(ticks) | {"tickfont": {"size": 11}}
    return _figure(data, xaxis, yaxis, height=_ROW * len(ticks) + 70, bargap=0.25, **layout)


def blocking(table: Columns) -> Figure:
    data = [
        {"type": "bar", "orientation": "h", "x": table[key], "name": name, "marker": {"color": colour}}
        | {"hovertemplate": "%{x:,}"}
        for key, name, colour in (("pairs", "pairs", "#c9d3dc"), ("new_pairs", "not in any bar above", BLUE))
    ]
    ticks = [_label(key) for key in table["key"]]
    xaxis = _axis("Pairs", **_whole(max(table["pairs"])))
    return _figure(data, xaxis, _categories(ticks), height=26 * len(ticks) + 100, barmode="overlay")


def convergence(table: Columns) -> Figure:
    data = [_line(table["round"], table["expected_matches"], "", BLUE) | {"showlegend": False}]
    xaxis = _axis("Round of EM", **_whole(len(table["round"])))
    return _figure(data, xaxis, _axis("Matches expected", tickformat=",~r"), height=240)


def trade_off(table: Columns, outcome: dict[str, Any]) -> Figure:
    hover = {
        "text": table.get("options", ""),
        "hovertemplate": "%{y:,} with %{x:,} reviewed<br>%{text}",
    }
    data = [
        _line(table["review"], table["expected_false"], "false matches", ORANGE) | hover,
        _line(table["review"], table["expected_missed"], "missed matches", BLUE) | hover,
    ]
    missed = outcome["expected_matches_not_listed"] + (outcome["expected_matches_never_compared"] or 0)
    now = _line([outcome["review"]] * 2, [outcome["expected_false_matches"], missed], "this run", GREY)
    marker = {"symbol": "diamond", "size": 11, "color": [ORANGE, BLUE], "line": {"width": 1.5, "color": "#222"}}
    data.append(now | {"mode": "markers", "marker": marker})
    xaxis = _axis("Pairs reviewed", rangemode="tozero", **_whole(max(table["review"])))
    yaxis = _axis("Errors expected", rangemode="tozero", tickformat=",~r")
    return _figure(data, xaxis, yaxis)


def cluster_sizes(table: Columns) -> Figure:
    bars = {"type": "bar", "x": table["size"], "y": [count or None for count in table["clusters"]], "name": ""}
    labels = {"texttemplate": "%{y:,}", "textposition": "outside", "cliponaxis": False, "hoverinfo": "skip"}
    yaxis = _axis("Clusters (log scale)", **_COUNTS, range=[-0.3, log10(max(10, *table["clusters"])) + 0.3])
    xaxis = _axis("Records in the cluster", type="category", range=[-0.5, max(len(table["size"]), 6) - 0.5])
    return _figure([bars | labels | {"marker": {"color": BLUE}, "showlegend": False}], xaxis, yaxis, height=280)


def accuracy_curve(table: Columns) -> Figure:
    cuts = [f"{cut:g}" for cut in table["cut_off"]]
    data = [
        _line(cuts, table[key], name, colour)
        for key, name, colour in (("precision", "precision", ORANGE), ("recall", "recall", BLUE), ("f1", "F1", GREY))
    ]
    return _figure(
        data, _axis("Cut-off on the probability", type="category"), _axis("Accuracy at that cut-off", tickformat=".1~%")
    )


def calibration(table: Columns) -> Figure:
    bands = [f"{low:g} to<br>{high:g}" for low, high in zip(table["low"], table["high"], strict=True)]
    data = [
        {"type": "bar", "x": bands, "y": table[key], "name": name, "marker": {"color": colour}}
        | {"hovertemplate": "%{y:,.1f}"}
        for key, name, colour in (("expected_false", "expected", GREY), ("false", "found", ORANGE))
    ]
    return _figure(data, _axis("Probability of the links", type="category"), _axis("False links", tickformat=",~r"))


def _figure(data: list[Any], xaxis: Figure, yaxis: Figure, height: int = 320, **more: Any) -> Figure:
    legend = {"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "top", "yref": "container"}
    font = {"family": "system-ui, sans-serif", "size": 12, "color": "#333"}
    layout = {"margin": {"l": 60, "r": 10, "t": 45, "b": 10}, "font": font, "legend": legend, "height": height}
    return {"data": data, "layout": layout | {"xaxis": xaxis, "yaxis": yaxis, **more}}


def _axis(title: str, **more: Any) -> Figure:
    return _GRID | {"title": {"text": title, "standoff": 8}, **more}


def _categories(ticks: list[str]) -> Figure:
    places = {"tickvals": list(range(len(ticks))), "ticktext": ticks, "range": [len(ticks) - 0.5, -0.5]}
    return _GRID | places | {"showgrid": False}


def _whole(most: int) -> Figure:
    """An axis of counts, with no tick between two whole numbers."""
    return {"tickformat": ",d"} | ({"dtick": 1} if most < 10 else {})


def _line(x: list[Any], y: list[Any], name: str, colour: str) -> Figure:
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "x": x,
        "y": y,
        "name": name,
        "line": {"color": colour},
        "cliponaxis": False,
    }


def _label(text: str, most: int = _LABEL) -> str:
    """Plotly reads tags in labels, so the names of columns are escaped. A long one keeps a short last part."""
    end = text[at:] if 0 < len(text) - (at := text.rfind(": ")) <= most // 2 and at > 0 else ""
    return escape(text if len(text) <= most else f"{text[: most - len(end) - 1]}…{end}", quote=False)


def _share(share: float) -> str:
    return f"{share:.0%}" if share >= 0.0995 else f"{share:.1%}" if share >= 0.001 else f"1 in {rounded(1 / share)}"


def alert_weights(table: Columns) -> Figure:
    kinds = {"same_name": ("the same name", BLUE), "contradicted": ("contradicted", ORANGE), "alike": ("alike", GREY)}
    data = [
        {"type": "bar", "x": table["weight"], "y": table[key], "name": name, "marker": {"color": colour}}
        for key, (name, colour) in kinds.items()
    ]
    most = max(map(sum, zip(*(table[key] for key in kinds), strict=True)))
    return _figure(data, _axis("Weight, in bits"), _axis("Alerts", **_whole(most)), barmode="stack")
