"""A run, and the terms of a weight, in plain words. The terms keep their short names in models and tables."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

WIDTH, NAME_WIDTH = 100, 30  # characters of a line, and the most to which column names are padded
_REWRITINGS = {"stop_words": "without its stop words", "recode": "recoded"}
_MEASURES = {
    "less covered": "fuller name, share matched",
    "more covered": "briefer name, share matched",
    "cosine": "likeness by rare words",
    "identifying": "rarity of the shared words",
    "key word": "rarest shared word",
    "conflict": "both have words of their own",
    "trigrams": "shared runs of three letters",
    "spelling": "likeness of spelling",
    "sibling": "a word of a sister company",
    "same form": "same legal form",
    "forms differ": "legal forms differ",
    "further names": "other shared names",
    "constant": "start for any two names",
}
_MEASURE = re.compile(rf"(?<=: )({'|'.join(_MEASURES)})$")


def summarise(run: dict[str, Any]) -> str:
    """A run in plain words, from the contents of run.json."""
    lines = [line for table in run["inputs"] for line in table_lines(table)]
    outcome = run["outcome"]
    if "clusters" in outcome:
        lines.append(f"Clusters:    {outcome['clusters']:,}; the largest has {outcome['largest_cluster']:,} records")
    if "method" in run:
        lines.append(_method(run["method"]))
    lines += _outcome(outcome) if "expected_false_matches" in outcome else _matches(outcome)
    return "\n".join([*lines, *warning_lines(run["warnings"])])


def warning_lines(warnings: list[str]) -> list[str]:
    wrapped = [textwrap.fill(text, WIDTH, initial_indent="  - ", subsequent_indent="    ") for text in warnings]
    return ["", "Warnings", *wrapped] if warnings else []


def column_readings(table: dict[str, Any]) -> dict[str, str]:
    """What each column of one of the run's `inputs` was taken for."""
    readings = {table["id"]: "the id"} if table["id"] else {}
    for name, column in table["columns"].items():
        rewritten = [words for key, words in _REWRITINGS.items() if key in column]
        readings[name] = ", ".join(filter(None, [column["role"].replace("_", " "), column["date_order"], *rewritten]))
    return readings | {name: f"ignored: {reason}" for name, reason in table["ignored"].items()}


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return text if text.isprintable() else repr(text)


def table_lines(table: dict[str, Any]) -> Iterator[str]:
    blank = f", {table['blank_rows_set_aside']:,} blank rows set aside" if table["blank_rows_set_aside"] else ""
    yield f"{table['name']}: {table['rows']:,} rows{blank}" + ("" if table["id"] else ", numbered from 1")
    readings = column_readings(table)
    for unread in table["not_understood"]:
        readings[unread["column"]] += f"; {unread['count']:,} not understood, such as {unread['example']!r}"
    shown = {printable(name): reading for name, reading in readings.items()}
    width = min(max(map(len, shown)), NAME_WIDTH)
    yield from (f"  {name:{width}}  {reading}" for name, reading in shown.items())
    yield ""


def _method(method: dict[str, Any]) -> str:
    return (
        f"Method:      {method['name']} of length {method['vector_length']:,}; distance at most "
        f"{method['distance_threshold']:g}; {method['comparator']} at least {method['similarity_threshold']:g}"
    )


def _matches(outcome: dict[str, Any]) -> Iterator[str]:
    yield f"Matches:     {outcome['matches']:,} pairs, from {outcome['pairs_compared']:,} comparisons;"
    yield "             the method is deterministic, and cannot say how many are false or missed"


def _outcome(outcome: dict[str, Any]) -> Iterator[str]:
    if "cardinality" in outcome:
        yield f"Linked as:   {outcome['cardinality']}"
    false, true = about(outcome["expected_false_matches"]), about(outcome["expected_matches_in_review"])
    unlisted, lost = about(outcome["expected_matches_not_listed"]), outcome["expected_matches_never_compared"]
    upper, lower = (f"from probability {min(outcome[f'{cut}_probability'], 1):.6g}" for cut in ("match", "review"))
    yield f"Matches:     {outcome['matches']:,} pairs, {upper}; expect {false} to be false"
    if below := outcome.get("review_below_cut_off"):
        yield f"For review:  {outcome['review']:,} pairs; expect {true} to be true"
        yield f"             {outcome['review'] - below:,} {lower}, and {below:,} below it that alone would match"
    else:
        yield f"For review:  {outcome['review']:,} pairs, {lower}; expect {true} to be true"
    yield f"Missed:      expect {unlisted} among the rest of the {outcome['pairs_compared']:,} pairs compared,"
    yield f"             and {'an unknown number' if lost is None else about(lost)} among those never compared"
    if outcome["labelled_pairs"]:
        yield f"Labelled:    {outcome['labelled_pairs']:,} pairs, decided as labelled"


def about(expected: float) -> str:
    return "fewer than 1" if expected < 0.95 else f"about {rounded(expected)}"


def rounded(number: float) -> str:
    """The number as text, to two significant digits."""
    return f"{float(f'{number:.2g}'):,.0f}"


def plain_measure(name: str) -> str:
    return _MEASURES.get(name, name)


def plain_term(name: str) -> str:
    """The name of a term in plain words.

    >>> plain_term("name: constant"), plain_term("birth date")
    ('name: start for any two names', 'birth date')
    """
    return _MEASURE.sub(lambda found: plain_measure(found[0]), name)
