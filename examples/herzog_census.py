"""Repeat Tables 1, 2 and 5 of Herzog, Scheuren and Winkler (2010), "Record linkage".

    python examples/herzog_census.py FOLDER

FOLDER holds left.csv and right.csv, with the columns id, block, first_name, last_name, house_number, street, phone, age
and sex, and truth.csv, with left_id and right_id.
"""

import argparse
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl

import sameas
from sameas import Compare, Condition, Explicit, Settings

PAIR = ["left_id", "right_id"]
COLUMNS = {
    "block": "place",
    "last_name": "family_name",
    "first_name": "given_name",
    "house_number": "house_number",
    "street": "address",
    "phone": "phone",
    "age": "age",
    "sex": "sex",
}
BLOCKING = [["block", Condition(on="last_name", by="prefix", length=1)]]
GUESSES = {  # the paper's initial chances of agreement among matches, housemates and other pairs
    "last_name": (0.98, 0.90, 0.24),
    "first_name": (0.98, 0.24, 0.04),
    "house_number": (0.94, 0.90, 0.24),
    "street": (0.66, 0.90, 0.33),
    "phone": (0.70, 0.60, 0.14),
    "age": (0.88, 0.20, 0.11),
    "sex": (0.98, 0.70, 0.47),
}
HOUSEHOLD = ("last_name", "house_number", "street", "phone")
SPELLED, THRESHOLDS = ("last_name", "first_name", "street"), (0.94, 0.88, 0.8)

FALSE_MATCH_RATE = 0.002
LISTED = 0.995  # the clerical band reaches down until this share of the true matches within the blocks is listed
ROUNDS, REVIEWED = 3, 0.01  # of refinement; each reviews this share of the pairs


def stated(comparisons: Mapping[str, Compare]) -> Settings:
    """As in the paper, only the pairs within the blocks exist, and each is judged alone."""
    explicit = Explicit(comparisons=comparisons, blocking=BLOCKING, u_from="blocking", pairwise=True)
    return Settings(columns=COLUMNS, explicit=explicit, review_probability=1e-6)


def graded(comparator: str | None = None, *, three_classes: bool = False) -> Settings:
    """Exact agreement and, with a comparator, three grades of partial agreement on the fields that are spelled."""
    partial = [Condition(by=comparator, at_least=least) for least in THRESHOLDS if comparator]
    return stated(
        {
            name: Compare(levels=["exact", *partial * (name in SPELLED)], household=three_classes and name in HOUSEHOLD)
            for name in GUESSES
        }
    )


def show_classes(title: str, result: sameas.Result) -> None:
    learned = result.model.learned()
    (fit,) = learned.fits
    columns = {kind: {name: levels[0] for name, levels in own.items()} for kind, own in fit["levels"].items()}
    if len(columns) > 2:
        columns["pooled u"] = {name: term.u[0] for name, term in learned.terms.items()}
    print(f"\n{title:24}" + "".join(f"{kind:>12}" for kind in columns))
    for name in GUESSES:
        print(f"{name:24}" + "".join(f"{own[name]:12.2f}" for own in columns.values()))
    print(f"{'share of the pairs':24}" + "".join(f"{share:12.4f}" for share in fit["shares"].values()))


def judged(pairs: pl.DataFrame, truth: pl.DataFrame) -> pl.DataFrame:
    return pairs.join(truth.select(*PAIR, true=True), PAIR, "left", maintain_order="left").fill_null(False)


def refine(tables: list[Path], result: sameas.Result, blocked: pl.DataFrame) -> pl.DataFrame:
    """Iterative refinement, with the truth for a clerk. Returns a label for every pair, most of them the model's own.

    Each round reviews the pairs about which the model is least sure, and counts m and u again.
    """
    pairs = blocked.with_columns(reviewed=False)
    for _ in range(ROUNDS):
        chance = pl.col("probability").fill_null(0)
        doubt = pl.when(~pl.col("reviewed")).then((chance - 0.5).abs()).rank("ordinal")
        scored = pairs.join(result.links.select(*PAIR, "probability"), PAIR, "left", maintain_order="left")
        scored = scored.with_columns(reviewed=pl.col("reviewed") | (doubt <= REVIEWED * pl.len()))
        labels = scored.select(*PAIR, label=pl.when("reviewed").then("true").otherwise(chance >= 0.5))
        pairs, result = scored.drop("probability"), with_labels(tables, graded(), labels)
    return labels


def with_labels(tables: list[Path], settings: Settings, labels: pl.DataFrame) -> sameas.Result:
    """Count m and u from the labels, and then decide every pair by those alone."""
    return sameas.link(*tables, settings=settings, model=sameas.link(*tables, settings=settings, labels=labels).model)


def designate(links: pl.DataFrame, wanted: float) -> tuple[int, int, int, int]:
    """True and false pairs among the matches, then in the clerical band. The truth sets both cut-offs."""
    ranks = links.group_by("probability", "weight").agg(true=pl.col("true").sum(), false=(~pl.col("true")).sum())
    above = ranks.sort("probability", "weight", descending=True).select(pl.col("true", "false").cum_sum()).rows()
    upper = max(((true, false) for true, false in above if false <= FALSE_MATCH_RATE * (true + false)), default=(0, 0))
    lower = max(upper, next((counts for counts in above if counts[0] >= wanted), above[-1]))
    return *upper, lower[0] - upper[0], lower[1] - upper[1]


def main(folder: Path) -> None:
    tables, truth = [folder / "left.csv", folder / "right.csv"], pl.read_csv(folder / "truth.csv", infer_schema=False)

    def link(settings: Settings) -> sameas.Result:
        return sameas.link(*tables, settings=settings)

    exact = Settings(columns=COLUMNS, explicit=Explicit(match_rules=BLOCKING))
    blocked = judged(link(exact).links.select(PAIR), truth)
    within = blocked["true"].sum()
    print(f"{blocked.height:,} pairs agree on block and initial of surname. They hold {within:,} of the")
    print(f"{truth.height:,} true matches, so the true share of matches is {within / blocked.height:.4f}.")

    two = {name: Compare(start_m=m, start_u=u) for name, (m, _, u) in GUESSES.items()}
    show_classes("Table 1: two classes", link(stated(two)))
    three = {
        name: replace(two[name], start_housemates=GUESSES[name][1], household=name in HOUSEHOLD) for name in GUESSES
    }
    show_classes("Table 2: three classes", link(stated(three)))

    crude = link(stated({name: Compare(m=m, u=u) for name, (m, _, u) in GUESSES.items()}))
    labels = refine(tables, crude, blocked)
    strategies = {
        "crude": crude,
        "param": with_labels(tables, graded(), labels),
        "param2": with_labels(tables, graded("jaro"), labels),
        "em": link(graded("jaro", three_classes=True)),
        "em2": link(graded("jaro_winkler", three_classes=True)),
        "default": link(Settings(review_probability=1e-6)),
    }
    print(f"\n{f'Table 5: {FALSE_MATCH_RATE:.1%} false':24}{'matches':>24}{'clerical':>24}")
    print(f"{'':24}" + f"{'true':>12}{'false':>12}" * 2)
    for name, result in strategies.items():
        counts = designate(judged(result.links, truth), LISTED * within)
        print(f"{name:24}" + "".join(f"{count:12}" for count in counts))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
