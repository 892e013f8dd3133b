"""The report of a run, as a page or as text. It shows whichever of the `aggregates` there are."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sameas.evaluate.text_table import text_table
from sameas.report import plots
from sameas.report.page import Figure, compile_templates, render_with_plots
from sameas.report.plots import Columns
from sameas.report.redaction import like_warnings
from sameas.report.summary import WIDTH, about, plain_measure, printable
from sameas.report.tables import Aggregates, file_name

_FORMATS = {"filled": ".1%", "weight": ",.2f", "common": ".2f", "rare": ".2f", "m": ".3g", "u": ".3g"}
_FORMATS |= dict.fromkeys(("precision", "recall", "f1", "mean_probability", "share_true"), ".4f")
_FORMATS |= dict.fromkeys(("expected_false", "expected_missed", "expected_matches"), ",.1f")


class Lead(NamedTuple):
    """The outcome, with which the page opens."""

    title: str
    inputs: str
    figures: Sequence[tuple[str, str, str]]  # a number, what it counts, and a remark
    text: str


class Listing(NamedTuple):
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    texts: int  # the columns before the numbers


class Section(NamedTuple):
    title: str
    text: str
    figures: Sequence[Figure] = ()
    details: Sequence[Listing] = ()  # what the charts show
    tables: Sequence[Listing] = ()  # shown above them


def compile_report() -> None:
    """Do now what `report_page` would do first."""
    compile_templates("report.html")


def report_page(
    run: dict[str, Any], aggregates: Aggregates, lead: Lead | None = None, first: Sequence[Section] = ()
) -> bytes:
    """`run` is the contents of run.json. A screening brings its own `lead` and `first` sections."""
    return render_with_plots(
        "report.html",
        lead=lead or _lead(run, aggregates),
        warnings=like_warnings(run),
        sections=[*first, *_sections(run, aggregates)],
        version=run["versions"]["sameas"],
    )


def report_text(run: dict[str, Any], aggregates: Aggregates) -> str:
    """The sections of the page, with tables in place of the charts."""
    parts = []
    for section in _sections(run, aggregates):
        parts.append(f"{section.title}\n{'-' * len(section.title)}\n{textwrap.fill(section.text, WIDTH)}")
        for caption, header, rows, texts in (*section.tables, *section.details):
            parts.append("\n".join([caption, *text_table(header, rows, texts)]).lstrip("\n"))
    return "\n\n".join(parts)


def describe_inputs(run: dict[str, Any]) -> str:
    return " against ".join(f"{file_name(table)} ({counted(table['rows'], 'row')})" for table in run["inputs"])


def _lead(run: dict[str, Any], aggregates: Aggregates) -> Lead:
    outcome, figures = run["outcome"], []
    title = "Deduplication report" if "clusters" in outcome else "Linkage report"
    if "clusters" in outcome:
        largest = f"of up to {counted(outcome['largest_cluster'], 'record')}"
        figures.append(_figure(outcome["clusters"], "cluster", largest))
    if "expected_false_matches" not in outcome:
        how = f"the {run['method']['name']} method" if "method" in run else "the stated rules"
        figures.append(_figure(outcome["matches"], "matching pair", f"by {how}"))
        text = f"Pairs were matched by {how}, with no model, so the run cannot say how many are false or missed."
        figures += _measured_errors(aggregates, "", "")
        return Lead(title, describe_inputs(run), figures, _measured(aggregates) or text)

    false, lost = outcome["expected_false_matches"], outcome["expected_matches_never_compared"]
    missed = outcome["expected_matches_not_listed"] + (lost or 0)
    true = outcome["matches"] - false + outcome["expected_matches_in_review"] + missed
    missed_share = "among the pairs compared" if lost is None else _part(missed, true, "true pairs")
    below, band = outcome.get("review_below_cut_off"), f"from probability {outcome['review_probability']:.6g}"
    errors = [
        (_brief(false), "expected false", _part(false, outcome["matches"], "matches")),
        (_brief(missed), "expected missed", missed_share),
    ]
    figures += [
        _figure(outcome["matches"], "matching pair", f"from probability {min(outcome['match_probability'], 1):.6g}"),
        (
            f"{outcome['review']:,}",
            "for review",
            f"{outcome['review'] - below:,} {band}, and {below:,} below it" if below else band,
        ),
        *(
            _measured_errors(aggregates, f"the model expected {about(false)}", f"the model expected {about(missed)}")
            or errors
        ),
    ]
    never = "an unknown number" if lost is None else about(lost)
    text = "No pair is sure enough to be a match."
    if outcome["matches"]:
        text = f"Of the {counted(outcome['matches'], 'matching pair')}, expect {about(false)} to be false."
    if outcome["review"]:
        true_text = about(outcome["expected_matches_in_review"])
        text += f" Of the {counted(outcome['review'], 'pair')} left for review, expect {true_text} to be true."
    text += (
        f" Of true pairs that are not listed, expect {about(outcome['expected_matches_not_listed'])} among the "
        f"{counted(outcome['pairs_compared'], 'pair')} compared, and {never} among those never compared. "
        "These are the model's own estimates."
    )
    text = _measured(aggregates) or text
    if below:
        text += (
            f" Pairs below the review cut-off are for review ({below:,}) if by themselves they would match, and only "
            "a rival or their cluster speaks against them."
        )
    if "cardinality" in outcome:
        text += f" The tables were linked as {outcome['cardinality']}."
    if outcome["labelled_pairs"]:
        text += f" Labels decided {counted(outcome['labelled_pairs'], 'pair')}."
    return Lead(title, describe_inputs(run), figures, text)


def _measured(aggregates: Aggregates) -> str:
    if not (found := aggregates.get("accuracy")):
        return ""
    return (
        f"Measured against the truth, the matches have precision {found['precision'][0]:.2%} and recall "
        f"{found['recall'][0]:.2%}, with {found['false'][0]:,} false."
    )


def _measured_errors(aggregates: Aggregates, of_false: str, of_missed: str) -> list[tuple[str, str, str]]:
    """With these remarks. Missed pairs are those not even listed for review."""
    if not (found := aggregates.get("accuracy")):
        return []
    missed = dict(zip(found["measured"], found["missed"], strict=True))
    return [
        (f"{found['false'][0]:,}", "measured false", of_false),
        (f"{missed.get('Matches and review', found['missed'][0]):,}", "measured missed", of_missed),
    ]


def _sections(run: dict[str, Any], tables: Aggregates) -> Iterator[Section]:
    def listed(*names: str, caption: str = "") -> list[Listing]:
        return [listing(tables[name], caption) for name in names if name in tables]

    titles = _titles(tables["fields"]) if "fields" in tables else {}
    if "accuracy" in tables:
        charts = {"accuracy_curve": plots.accuracy_curve, "calibration": plots.calibration}
        yield Section(
            "Accuracy against the truth",
            "Precision is the share of the pairs found that are true, and recall the share of the true pairs that are "
            "found. Where the probabilities can be trusted, about as many false links are found as were expected.",
            [draw(tables[name]) for name, draw in charts.items() if name in tables],
            listed("calibration", "accuracy_curve"),
            listed("accuracy"),
        )
    if "columns" in tables:
        yield Section(
            "How the columns were read",
            "Everything else rests on this. If a column was taken for the wrong thing, run “sameas inspect”, correct "
            "its role, and pass the file as --settings.",
            tables=list(_column_listings(run, tables["columns"])),
        )
    if "weights" in tables:
        text = (
            "The weight is the evidence that two records are the same, in bits: each bit doubles the odds. The deeper "
            "the valley between non-matches and matches, the better the data tell them apart."
        )
        text += (
            " The cut-offs apply to the probability, which also depends on rivals, look-alikes and clusters. So the "
            "colours overlap, and a dashed line marks the weight at which most pairs cross a cut-off."
        )
        yield Section(
            "Pairs by weight",
            text,
            [plots.weights(tables["weights"])],
            [*listed("weights"), *listed("cut_offs", caption="For a pair with no rival, look-alike or cluster")],
        )
    if "trade_off" in tables and any(tables["trade_off"]["review"]):
        yield _trade_off(tables["trade_off"], run["outcome"])
    if "cluster_sizes" in tables:
        yield Section(
            "Cluster sizes",
            "A cluster holds the records of one person or organisation. One that is far larger than the rest often "
            "comes from a placeholder or a test record, and is worth a look.",
            [plots.cluster_sizes(tables["cluster_sizes"])],
            listed("cluster_sizes"),
        )
    if len(tables.get("fields", {}).get("columns", ())) > 1:
        fields = {name: cells for name, cells in tables["fields"].items() if name != "comparisons"}
        yield Section(
            "What each field tells",
            "The mean weight that the columns of each field give to a match, and to a pair that was compared and is "
            "not one. The field that parts the two most comes first. A missing value weighs nothing.",
            [plots.fields(fields)],
            [listing(fields)],
        )
    if "levels" in tables:
        levels = _in_order(tables["levels"], titles)
        text = "Each comparison puts a pair at one level, and the pair's weight is the sum of their weights. "
        if None in levels["m"]:
            text = "A pair's weight adds up these measures of the two names, and the levels of any other fields."
        else:
            text += "A level weighs log2(m / u): m is the share of matches at that level, and u that of strangers. "
        if levels["common"] != levels["rare"]:
            text += "A bar is for a typical value, and its line runs from the commonest value to the rarest."
        if 1.0 in levels["u"]:
            text += " The order of a name's parts can only cost, so its u is always 1."
        yield Section("What each comparison weighs", text, [plots.levels(levels)], [listing(levels)])
    if keys := tables.get("blocking"):
        text = "The pairs that share the keys of each stated rule, and those that it adds to the rules before it."
        if "pair_counts" not in run:
            text = (
                "Records are compared if they share a rare value, a few commoner ones, or parts of them. These are the "
                "compared pairs that share each value exactly, estimated from a sample if there are many."
            )
            keys = keys | {"key": [titles.get(key, key) for key in keys["key"]]}
        yield Section("Pairs by blocking key", text, [plots.blocking(keys)], [listing(keys)])
    if "fits" in tables:
        fits = zip(*(tables["fits"][key] for key in ("on", "rounds", "settled")), strict=True)
        sentences = [
            f"EM on {on} {'settled' if settled else 'had not settled'} after {counted(rounds, 'round')}."
            for on, rounds, settled in fits
        ]
        figures = [plots.convergence(tables["convergence"])] if "convergence" in tables else []
        if figures:
            sentences.append("The curve counts pairs of distinct records, before rivals and clusters.")
        yield Section("Convergence", " ".join(sentences), figures, listed("convergence"))


def _trade_off(table: Columns, outcome: dict[str, Any]) -> Section:
    """A report of an earlier version has no rates."""
    text = (
        "The errors to expect if the most doubtful pairs, those nearest to even odds, are reviewed and decided "
        "rightly. The diamonds are this run. To move along the curves, set --false-match-rate and --missed-match-rate"
    )
    rows = {name: table[name] for name in ("review", "expected_false", "expected_missed")}
    if "false_match_rate" in table:
        rows = {"options": options_of(table)} | rows
        text += " as a row of the table does. The run then has no pair for review below its cut-off"
    return Section("Errors against review load", f"{text}.", [plots.trade_off(rows, outcome)], tables=[listing(rows)])


def _titles(fields: Columns) -> dict[str, str]:
    """Each comparison by the user's columns, from the field that tells most."""
    rows = zip(fields["columns"], fields["comparisons"], strict=True)
    return {term: ", ".join(columns) + f": {term}" * (len(terms) > 1) for columns, terms in rows for term in terms}


def _in_order(levels: Columns, titles: dict[str, str]) -> Columns:
    """With these titles and in their order, and with the measures of names in plain words."""
    rank = {name: at for at, name in enumerate(titles)}
    order = sorted(range(len(levels["level"])), key=lambda at: rank.get(levels["comparison"][at], -1))
    ordered = {name: [cells[at] for at in order] for name, cells in levels.items()}
    ordered["comparison"] = [titles.get(name, name) for name in ordered["comparison"]]
    return ordered | {"level": list(map(plain_measure, ordered["level"]))} if None in levels["m"] else ordered


def _column_listings(run: dict[str, Any], columns: Columns) -> Iterator[Listing]:
    for number, table in enumerate(run["inputs"], 1):
        rows = [at for at, own in enumerate(columns["table"]) if own == number]
        own = {name: [cells[at] for at in rows] for name, cells in columns.items() if name != "table"}
        caption = printable(file_name(table))
        if blank := table["blank_rows_set_aside"]:
            caption += f", with {counted(blank, 'blank row')} set aside"
        yield listing({name: cells for name, cells in own.items() if any(cells)}, caption)


def listing(table: Columns, caption: str = "") -> Listing:
    def cell(name: str, value: Any) -> str:
        if isinstance(value, list):
            return printable(", ".join(value))
        if isinstance(value, float):
            return format(value, _FORMATS.get(name, ".6g"))
        return "" if value is None else printable(value) if isinstance(value, str) else f"{value:,}"

    columns = [[cell(name, value) for value in cells] for name, cells in table.items()]
    texts = sum(isinstance(cells[0], str | list) for cells in table.values())
    header = ["F1" if name == "f1" else name.replace("_", " ") for name in table]
    return Listing(caption, header, list(zip(*columns, strict=True)), texts)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def _brief(expected: float) -> str:
    return about(expected).replace("fewer than", "<").replace("about", "≈")


def _figure(number: int, noun: str, remark: str) -> tuple[str, str, str]:
    return f"{number:,}", counted(number, noun).partition(" ")[2], remark


def _part(expected: float, whole: float, name: str) -> str:
    """An expectation is kept to one decimal, so one below 1 gives no share worth stating."""
    return f"among the {name}" if expected < 1 else f"{float(f'{100 * expected / whole:.2g}'):g}% of the {name}"


def options_of(table: dict[str, list[Any]]) -> list[str]:
    """For each row of a `trade_off`, what to add to the command."""
    false, missed = (map(np.format_float_positional, table[f"{kind}_match_rate"]) for kind in ("false", "missed"))
    return [f"--false-match-rate {a} --missed-match-rate {b}" for a, b in zip(false, missed, strict=True)]
