"""The counts, expected errors and warnings of a run."""

from collections.abc import Iterator, Sequence
from itertools import compress
from math import isclose
from typing import Any, NamedTuple

import polars as pl

from sameas.fields.field import CLEANING, incidental
from sameas.fields.plan import Plan
from sameas.fields.records import Records
from sameas.files.tables import Table
from sameas.model.constraints import MOST_CONFLICTS
from sameas.model.saved import FieldModel, Model
from sameas.resolve.resolution import Resolution
from sameas.result.decisions import Rule
from sameas.result.links import Tables
from sameas.runtime.arrays import Array

FEW_MATCHES = 30  # below this, the built-in m counts for more than the data
CERTAIN, OVERRULED = 7.0, 0.04  # bits; and the share of such pairs that may be overruled before the model is in doubt
AT_LIMIT = 0.98  # of its limit, from which an m counts as held down by it
CLOSE_CALLS = 0.01  # pairs in review for each match
EXAMPLE_LENGTH = 40  # characters of a value that was not understood, so that it fits a line of the summary


class Tally(NamedTuple):
    """The sums behind the outcome. Those of parts of the input add up."""

    matches: float
    false_matches: float
    review: float
    matches_in_review: float
    contested: float  # pairs for review that lie below its cut-off
    unlisted: float
    lost: float
    certain: float  # pairs that are nearly so by themselves
    overruled: float  # and those of them that are less likely than not, given the other pairs

    @staticmethod
    def of_links(links: pl.DataFrame, rule: Rule, unlisted: float, lost: float) -> Tally:
        """The sums over these links, with none for the pairs that are certain."""
        matched, chance = pl.col("decision") == "match", pl.col("probability")
        listed = links.select(
            matches=matched.sum(),
            false=(1 - chance).filter(matched).sum(),
            review=(~matched).sum(),
            true=chance.filter(~matched).sum(),
            contested=(~matched & (chance < rule.review_probability)).sum(),
        ).row(0)
        return Tally._make((*listed, unlisted, lost, 0, 0))


def tally_outcome(tables: Tables, resolution: Resolution) -> Tally:
    certain = resolution.resolved.probabilities[resolution.resolved.unopposed > CERTAIN]
    listed = Tally.of_links(tables.links, tables.rule, tables.unlisted, tables.lost)
    return listed._replace(certain=len(certain), overruled=int((certain < 0.5).sum()))


def describe_outcome(
    tally: Tally, rule: Rule, compared: int, structure: dict[str, Any], labelled: int, *, knows_loss: bool
) -> dict[str, Any]:
    """The `outcome` of run.json. `structure` has the cardinality of a link, or a `count_clusters`."""
    return {
        "matches": int(tally.matches),
        "expected_false_matches": round(tally.false_matches, 1),
        "review": int(tally.review),
        "review_below_cut_off": int(tally.contested),
        "expected_matches_in_review": round(tally.matches_in_review, 1),
        "expected_matches_not_listed": round(tally.unlisted, 1),
        "pairs_compared": compared,
        "match_probability": rule.match_probability,
        "review_probability": rule.review_probability,
        **structure,
        "labelled_pairs": labelled,
        "expected_matches_never_compared": round(tally.lost, 1) if knows_loss else None,
    }


def count_clusters(sizes: Array, counts: Array | None = None) -> dict[str, int]:
    """The number of clusters, and the size of the largest. `counts` says how many have each size, if not one."""
    return {
        "clusters": len(sizes) if counts is None else int(counts.sum()),
        "largest_cluster": int(sizes.max(initial=0)),
    }


def list_unread(unread: pl.DataFrame, table: int) -> list[dict[str, Any]]:
    """For each column, how many values were not understood, and the commonest of them."""
    unread = unread.filter(table=table).sort("column", "count", "text", descending=[False, True, False])
    example = pl.col("text").first().str.head(EXAMPLE_LENGTH)
    return unread.group_by("column", maintain_order=True).agg(pl.col("count").sum(), example=example).to_dicts()


def input_warnings(tables: Sequence[Table], plan: Plan) -> list[str]:
    warnings = list(plan.warnings)
    for table, table_plan in zip(tables, plan.tables, strict=True):
        warnings += table.notes
        if table.blank_rows and table_plan.id is None:
            warnings.append(
                f"{table.name} has no id column, and its {table.blank_rows:,} blank rows are not numbered. "
                "Add ids to be safe."
            )
    return warnings


def cleaning_warnings(cleaning: pl.DataFrame, tables: Sequence[str]) -> Iterator[str]:
    """What cleaning concluded about the dates of the tables with these names."""
    for habit, value, count in cleaning.filter(pl.col("habit") != "rows").select(CLEANING.names()).iter_rows():
        kind, table, column = habit.split(" ", 2)
        where = f"In column {column!r} of {tables[int(table)]}"
        if kind == "padded":
            yield (
                f"{where}, too many dates are 1 January to be true, so those are read as bare years. "
                "Where only the year is known, write only the year."
            )
        else:
            day = value.zfill(8)
            yield (
                f'{where}, {day[:4]}-{day[4:6]}-{day[6:]} ({count:,} rows) is taken for "not known". '
                "If it is a placeholder, nothing need be done."
            )


def find_warnings(
    tables: Sequence[Table], plan: Plan, records: Records, model: Model, outcome: dict[str, Any]
) -> list[str]:
    warnings = input_warnings(tables, plan)
    for field in records.fields:
        if all(len(comparison.held.items) == 0 for comparison in field.comparisons) and len(records):
            warnings.append(
                f"The field {field.plan.name!r} holds no usable value, so it weighs nothing. Check its role."
            )
        warnings += cleaning_warnings(field.cleaning, [table.name for table in tables])
    return warnings + (_fit_warnings(records, model, outcome) if isinstance(model, FieldModel) else [])


def _fit_warnings(records: Records, model: FieldModel, outcome: dict[str, Any]) -> list[str]:
    warnings: list[str] = []
    if records.one_text and not model.has_lesson:
        warnings.append(
            "A text is all that identifies these records. Its cut-off comes from the shape of the clusters, and the "
            "probabilities are not calibrated on this data. Texts that differ are left for review."
        )
    warnings += (
        f"Records that differ in {one['name']!r} are taken for different parties, however alike their names. If one "
        "party can have several values, state `exclusive = false` for that column."
        for one in model.parameters["comparisons"]
        if one.get("lifts_ceilings") and min(one.get("ceilings", [1])) < 1 / 2
    )
    if records.only_households:
        warnings.append(
            "Nothing in these records tells housemates apart, so a family name at one address is left for review. Add "
            "a given name or a birth date."
        )
    # What EM left wrong has then been learned again.
    adjusted = "adjustment" in model.parameters or model.has_lesson
    if not model.parameters["fit"]["converged"] and not adjusted:
        warnings.append(
            f"The fit had not settled after {model.parameters['fit']['iterations']} rounds of EM, so the probabilities "
            "are less certain than they look. Check a sample of the links."
        )
    # Where matches and the rest lie far apart, even a strained model decides them rightly.
    in_doubt = outcome["review"] > max(FEW_MATCHES, CLOSE_CALLS * outcome["matches"])
    if in_doubt and not adjusted and (strained := _at_their_limit(records, model)):
        warnings.append(
            f"The model may fit badly: left alone, EM would let more than {MOST_CONFLICTS:.0%} of the matches plainly "
            f"disagree on {', '.join(strained)}. Either the data are that noisy or look-alikes are being taken for "
            "matches, so the expected errors may be far off. Label a sample of pairs and pass it as --labels."
        )
    # What EM learns from does not depend on where the cut-offs lie.
    found = outcome["matches"] + outcome["expected_matches_in_review"] + outcome["expected_matches_not_listed"]
    if found < FEW_MATCHES and not adjusted:
        warnings.append(
            "There are too few matches to learn how they differ, so the probabilities rest on built-in error rates, "
            "and badly written matches may be missed without showing in the figures. Check the links, and pass "
            "any pairs that you know as --labels."
        )
    return warnings


def _at_their_limit(records: Records, model: FieldModel) -> list[str]:
    """The comparisons whose m of a conflict is held down by its constraint."""
    fitted = {one["name"]: one["m"]["match"]["alone"] for one in model.parameters["comparisons"]}
    return [
        comparison.name
        for comparison, free in zip(records.comparisons, incidental(records.comparisons), strict=True)
        if not free
        and isclose(
            sum(compress(fitted.get(comparison.name, ()), (level.conflicts for level in comparison.scale.levels))),
            MOST_CONFLICTS,
            rel_tol=1 - AT_LIMIT,
        )
    ]


def signs_of_misfit(tally: Tally, rule: Rule) -> list[str]:
    """Bounds that cannot be met, and signs that the model fits badly.

    Under a good model, a pair that is nearly certain by itself is seldom overruled by rivals or by its cluster.
    """
    if tally.overruled <= OVERRULED * tally.certain + FEW_MATCHES:
        return list(rule.warnings)
    return [
        *rule.warnings,
        f"The model fits badly: {tally.overruled / tally.certain:.0%} of the pairs that look certain by themselves "
        "are contradicted by other pairs. Expect more errors than stated. Ignore columns that repeat each other or "
        "that describe a group and not the record, or state the cardinality.",
    ]
