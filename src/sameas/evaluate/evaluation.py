"""Every measure of one result, and its account in plain text."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from sameas.evaluate.clusters import ClusterMetrics
from sameas.evaluate.metrics import PairMetrics, best_cut_off
from sameas.evaluate.text_table import text_table

WIDTH = 100
CURVE_POINTS = (0.999, 0.99, 0.9, 0.7, 0.5)


@dataclass(frozen=True, repr=False)
class Evaluation:
    matches: PairMetrics
    """Of the links whose decision is `match`."""
    listed: PairMetrics
    """Of all the links, those for review too. Its recall is a lower bound on that of blocking."""
    expected_false_matches: float | None
    """Among the matches that the truth can judge. None for a deterministic method, which expects nothing."""
    clusters: ClusterMetrics | None
    """None for a link."""
    curve: pl.DataFrame
    calibration: pl.DataFrame
    errors: pl.DataFrame
    notes: tuple[str, ...]

    @property
    def best_cut_off(self) -> float | None:
        """The probability at which the listed links have their best F1."""
        return best_cut_off(self.curve)

    def summary(self) -> str:
        """The measures as text."""
        notes = [textwrap.fill(note, WIDTH, initial_indent="  - ", subsequent_indent="    ") for note in self.notes]
        sections = [self._pairs(), self._clusters(), self._curve(), self._calibration(), self._errors()]
        texts = ["\n".join(lines) for lines in (*sections, ["Notes", *notes] if notes else [])]
        return "\n\n".join(text for text in texts if text)

    def __repr__(self) -> str:
        return self.summary()

    def measured(self) -> dict[str, PairMetrics]:
        """Each set of pairs that was measured, by name."""
        measured = {"Matches": self.matches}
        if self.listed != self.matches:
            measured["Matches and review"] = self.listed
        if self.clusters:
            measured["Pairs in clusters"] = self.clusters.pairwise
        return measured

    def _pairs(self) -> Iterator[str]:
        rows = [
            [
                name,
                *_shares(one.precision, one.recall, one.f1),
                *(f"{n:,}" for n in (one.correct, one.false, one.missed)),
            ]
            for name, one in self.measured().items()
        ]
        if found := self.clusters:
            rows.append(
                ["B-cubed", *_shares(found.b_cubed_precision, found.b_cubed_recall, found.b_cubed_f1), "", "", ""]
            )
        yield from text_table(["", "precision", "recall", "F1", "correct", "false", "missed"], rows)
        yield ""
        expected = "" if self.expected_false_matches is None else f"{self.expected_false_matches:,.1f} expected, "
        yield f"False matches:    {expected}{self.matches.false:,} found"
        yield f"Blocking recall:  at least {self.listed.recall:.4f}. A result holds only its links, so a true pair"
        yield "                  that is not listed may have been scored low, or never compared."

    def _clusters(self) -> Iterator[str]:
        if found := self.clusters:
            yield f"Clusters:         {found.clusters:,} for {found.entities:,} entities; {found.exact:,} exactly right"

    def _curve(self) -> Iterator[str]:
        if (best := self.best_cut_off) is None:
            return
        rows = []
        for cut in sorted({best, *CURVE_POINTS}, reverse=True):
            for shares in self.curve.filter(pl.col("cut_off") >= cut).tail(1)["precision", "recall", "f1"].rows():
                rows.append([f"{cut:g} (best)" if cut == best else f"{cut:g}", *_shares(*shares)])
        yield from text_table(["Cut-off", "precision", "recall", "F1"], rows)

    def _calibration(self) -> Iterator[str]:
        rows = [
            [f"{low:g} to {high:g}", f"{links:,}", *_shares(mean, true), f"{expected:,.1f}", f"{false:,}"]
            for low, high, links, mean, true, expected, false in self.calibration.reverse().rows()
        ]
        yield from text_table(
            ["Calibration", "links", "mean probability", "share true", "expected false", "false"], rows
        )

    def _errors(self) -> Iterator[str]:
        rows = [
            [
                error,
                *(id_ if id_.isprintable() else repr(id_) for id_ in ids),
                "" if chance is None else f"{chance:.6f}",
            ]
            for error, *ids, chance in self.errors.rows()
        ]
        yield from text_table(["Worst errors", "left_id", "right_id", "probability"], rows)


def _shares(*shares: float) -> list[str]:
    return [f"{share:.4f}" for share in shares]
