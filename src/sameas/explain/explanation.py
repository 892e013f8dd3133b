"""Why a pair did or did not link: plain data, and its forms as text, as a table and as a waterfall."""

import textwrap
from dataclasses import dataclass
from itertools import accumulate, count, pairwise
from math import ceil, floor, fsum
from typing import Literal, NamedTuple

import polars as pl

from sameas.evaluate.text_table import text_table
from sameas.report.summary import WIDTH, plain_term, printable
lazy from sameas.report.page import render

Status = Literal["scored", "labelled", "set aside", "never proposed", "unknown"]
MISSING_LEVEL = "missing"
MOST_TICKS = 5  # on the scale of a waterfall
VALUE_WIDTH = 32  # characters of a value that the text shows on one line

_STATUSES = {
    "labelled": "A label decided this pair, whatever the evidence says.",
    "set aside": "The pair was compared and then set aside, before rivals and clusters were weighed. That happens "
    "when it is too unlikely to matter, or when a record says too little to tell even its identical rows apart.",
    "never proposed": "The search never proposed this pair, so it was not compared. The figures are those that it "
    "would have had.",
    "unknown": "The pair is not listed, and the result does not record whether it was compared.",
}


class Term(NamedTuple):
    """One part of the weight. A field may have several: a name has its given, middle and family name."""

    name: str
    field: str
    left: str | None  # the field's columns, as read
    right: str | None
    level: str
    bits: float | None  # None where nothing is weighed: under match rules, or a deterministic method


class Step(NamedTuple):
    """One move from the weight to the probability."""

    name: str
    bits: float  # added to the log odds
    probability: float  # after this step


class Rival(NamedTuple):
    """Another scored pair of either record. In a cluster it may well be an ally."""

    left_id: str
    right_id: str
    probability: float
    weight: float | None
    decision: str


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why one pair did or did not link: its terms, the steps to its probability, and its rivals."""

    left_id: str
    right_id: str
    decision: str
    """`match`, `review` or `non-match`."""
    probability: float | None
    """As the run found it. None for a pair that was given none."""
    status: Status
    terms: tuple[Term, ...]
    steps: tuple[Step, ...] = ()
    look_alikes: tuple[tuple[str, float], ...] = ()
    """The kinds of look-alike that could explain the pair, and the chance of each before rivals are weighed."""
    rivals: tuple[Rival, ...] = ()
    similarity: float | None = None
    """Under a deterministic method."""
    notes: tuple[str, ...] = ()

    @property
    def weight(self) -> float | None:
        """The match weight in bits: the sum of the terms."""
        bits = [term.bits for term in self.terms if term.bits is not None]
        return fsum(bits) if bits else None

    def headline(self) -> str:
        """The outcome in one line."""
        figures = [self.decision] if self.status in ("scored", "unknown") else [self.decision, self.status]
        if self.similarity is not None:
            figures.append(f"similarity {self.similarity:.6g}")
        elif self.weight is not None:
            figures += [] if self.probability is None else [f"probability {_chance(self.probability)}"]
            figures.append(f"weight {self.weight:.2f} bits")
        return f"{printable(self.left_id)} and {printable(self.right_id)}: {', '.join(figures)}"

    def remarks(self) -> list[str]:
        """What the figures do not say, in sentences."""
        kinds = ", ".join(f"{name} ({chance:.0%})" for name, chance in self.look_alikes)
        return [
            *([_STATUSES[self.status]] if self.status in _STATUSES else []),
            *([f"Judged by itself, the pair may instead be: {kinds}."] if kinds else []),
            *self.notes,
        ]

    def table(self) -> pl.DataFrame:
        """A row for each term and then each step, with the running `total` of their `bits`."""
        rows = [(*term, None) for term in self.terms]
        table = [*rows, *((name, None, None, None, None, bits, chance) for name, bits, chance in self.steps)]
        schema = dict.fromkeys(Term._fields, pl.String) | dict.fromkeys(("bits", "probability"), pl.Float64)
        return pl.DataFrame(table, schema, orient="row").with_columns(total=pl.col("bits").cum_sum())

    def summary(self) -> str:
        """The explanation as text."""
        steps = [[step.name, f"{step.bits:+.2f}", _chance(step.probability)] for step in self.steps]
        rivals = [
            [*map(printable, ids), decision, _chance(chance), "" if weight is None else f"{weight:.2f}"]
            for *ids, chance, weight, decision in self.rivals
        ]
        sections = [
            [self.headline()],
            text_table(
                ["", printable(self.left_id), printable(self.right_id), "level", "" if self.weight is None else "bits"],
                self._rows(),
                4,
            ),
            text_table(["From weight to probability", "bits", "probability"], steps),
            text_table(["Other pairs", "", "decision", "probability", "weight"], rivals, 3),
            [textwrap.fill(remark, WIDTH) for remark in self.remarks()],
        ]
        return "\n\n".join(text for lines in sections if (text := "\n".join(lines)))

    def waterfall(self) -> str:
        """The explanation as a piece of HTML, which has no script and loads nothing."""
        return self._render("waterfall.html")

    def page(self) -> str:
        """The waterfall as a whole page of HTML."""
        return self._render("explanation.html")

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return self.waterfall()

    def _render(self, template: str) -> str:
        """Bars and ticks are placed in per cent of the scale."""
        totals = [0.0, *self.table()["total"].fill_null(0)]
        low, span = min(totals), max(totals) - min(totals) or 1.0
        bars = [(100 * (min(ends) - low) / span, 100 * abs(ends[1] - ends[0]) / span) for ends in pairwise(totals)]
        step = next(one * 10**power for power in count() for one in (1, 2, 5) if span < MOST_TICKS * one * 10**power)
        ticks = range(step * ceil(low / step), floor(low + span) + 1, step)
        telling = [(at, term) for at, term in enumerate(self.terms) if term.level != "0.0" or not at]
        places = {tick: 100 * (tick - low) / span for tick in ticks}
        return render(
            template,
            pair=self,
            telling=telling,
            bars=bars,
            ticks=places,
            bits=self._shown_bits(),
            chance=_chance,
            plain=plain_term,
        )

    def _shown_bits(self) -> list[str]:
        """The running total is what is rounded, so that the terms add up to the weight as they are shown."""
        totals = [round(total, 2) for total in accumulate((term.bits or 0.0 for term in self.terms), initial=0.0)]
        return [
            "" if term.bits is None or term.level == MISSING_LEVEL else f"{after - before:+.2f}"
            for term, (before, after) in zip(self.terms, pairwise(totals), strict=True)
        ]

    def _rows(self) -> list[list[str]]:
        rows, field = [], None
        for term, bits in zip(self.terms, self._shown_bits(), strict=True):
            values = (term.left, term.right) if term.field != field else (None, None)
            left, right = (textwrap.wrap(printable(value or ""), VALUE_WIDTH) or [""] for value in values)
            rows.append([printable(plain_term(term.name)), left[0], right[0], term.level, bits])
            more = range(1, max(len(left), len(right)))
            rows += [["", "".join(left[at : at + 1]), "".join(right[at : at + 1]), "", ""] for at in more]
            field = term.field
        return rows if self.weight is None else [*rows, ["weight", "", "", "", f"{self.weight:+.2f}"]]


def _chance(probability: float) -> str:
    return f"{probability:.6f}".rstrip("0").rstrip(".")
