"""Fit the bits of each feature of two aligned names, or check them on parties that they were not fitted to.

True pairs are the lists' aliases against their main names, and their parties as the self-test alters them. Strangers
are ordinary people and organisations, some altered likewise, and the aliases of parties that are taken off the list.
The model is the one that screening applies: a customer is one of the parties or none, with odds of prior * 2**weight.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

from sameas.screening.alterations import alter
from sameas.screening.frequencies import count_words
from sameas.screening.names import features
from sameas.screening.names.coefficients import COEFFICIENTS_FILE, as_weights, fitted_coefficients
from sameas.screening.names.search import ListedNames
from sameas.screening.names.terms import ANY_KIND
from sameas.screening.parties import Parties, read_parties
from sameas.screening.profiles import DETAILS, Values
from sameas.settings.options import Settings

ORGANISATIONS = 0.052  # of a bank's customers; set within the usual range so that one cut-off suits both sorts
ALTERED_STRANGERS = 0.3  # their share
LEAST = 7.0  # bits of the pairs that are fitted; below those of a hit, so that the fit sees both sides of that limit
DRAWS = 3  # altered names of each party
# What a customer counts for beside an ordinary one: an alias, and an altered name. The slopes are fitted with many
# aliases, whose relatives and sister bodies show which differences matter. Their scale and the intercept are then
# fitted with few, as among real customers.
FOR_SLOPES, FOR_SCALE = {"alias": 20.0, "altered": 1.0}, {"alias": 0.3, "altered": 0.6}
# Too rare among true pairs to be fitted; or, as typos and text around a name, as common as the user's file makes them
STATED = [
    features.ONE_SLIP,
    features.OTHER_MIDDLE,
    features.AMID_TEXT,
    features.MINORS,
    features.NUMBERS_DIFFER,
    features.APART,
]
RIDGE, ROUNDS = 0.5, 15
BANDS = [12, 14, 16, 18, 20, 22]  # bits


def profiles(names: pl.Series) -> dict[str, Values]:
    empty = Values(np.zeros(len(names) + 1, np.int64), np.empty(0, object))
    return dict.fromkeys(DETAILS, empty) | {"names": Values(np.arange(len(names) + 1), names.to_numpy())}


def altered(parties: pl.DataFrame, each: int) -> pl.DataFrame:
    """So many altered names for each."""
    nothing = dict.fromkeys(("birth_dates", "weak_names", "identifiers"), pl.lit([], pl.List(pl.String)))
    cases = alter(parties.with_columns(draw=pl.col("party").cast(pl.Int64) * 7919, **nothing))
    cases = cases.sample(fraction=1, shuffle=True, seed=2)
    return cases.filter(pl.int_range(pl.len()).over("party") < each).select("party", "name")


def pairs(customers: pl.DataFrame, parties: Parties, kinds: np.ndarray) -> pl.DataFrame:
    """The best alignment of each customer and party. A customer's `party` is null if it is none of them."""
    names = parties.profiles["names"]
    rarity = count_words(profiles(customers["name"]), parties.profiles).rarity(0)
    index = ListedNames(
        names.items.tolist(),
        kinds[names.owners()],
        rarity,
        as_weights(fitted_coefficients())._replace(least_name=LEAST),
    )
    found = index.find(customers["name"].to_list())
    columns = {name: np.ascontiguousarray(found[name]) for name in ("weight", "personal", "features")}
    table = customers.with_row_index("customer")[found["name"]]
    table = table.with_columns(hit=names.owners()[found["listed"]], **columns)
    best = table.sort("weight", "customer", "hit").unique(["customer", "hit"], keep="last")
    return best.with_columns(true=pl.col("party").eq_missing(pl.col("hit"))).sort("customer", "hit")


def labelled(parties: Parties, strangers: list[pl.Series], kind: str) -> pl.DataFrame:
    """Pairs for customers of one kind, with the number of `stranger_pairs` in the population that they stand for."""
    own = parties.frame.with_columns(party=pl.int_range(pl.len(), dtype=pl.Int32)).filter(kind=kind)
    kept = own.sample(fraction=0.75, seed=3).with_columns(place=pl.int_range(pl.len(), dtype=pl.Int32))
    aliases = own.select("party", name=pl.col("names").list.slice(1)).explode("name").drop_nulls()
    aliases = aliases.join(kept, "party", "left", maintain_order="left").select(party="place", name="name")
    main = Parties(kept, profiles(kept["names"].list.first()), ())
    sets = [(aliases.with_columns(sort=pl.lit("alias")), main, np.full(kept.height, ANY_KIND, np.uint8))]
    listed = altered(own, DRAWS).with_columns(sort=pl.lit("altered"))
    for number, names in enumerate(strangers):
        others = pl.DataFrame({"name": names}).with_columns(party=pl.int_range(pl.len(), dtype=pl.Int32))
        some = others.sample(fraction=ALTERED_STRANGERS, seed=1)
        changed = altered(some.with_columns(names=pl.concat_list("name"), kind=pl.lit(kind)), 1)
        others = others.update(changed, "party").select(
            party=pl.lit(None, pl.Int32), name="name", sort=pl.lit("ordinary")
        )
        sets.append((pl.concat([others, listed[number :: len(strangers)]]), parties, parties.kinds))
    found = pl.concat(pairs(*one).with_columns(set=pl.lit(f"{kind} {number}")) for number, one in enumerate(sets))
    of_kind = ORGANISATIONS if kind == "organisation" else 1 - ORGANISATIONS
    return found.with_columns(kind=pl.lit(kind), stranger_pairs=sum(map(len, strangers)) / of_kind * own.height)


def mixed(found: pl.DataFrame, shares: dict[str, float]) -> pl.DataFrame:
    """With each customer's `share`, and the `prior` in bits of that mixture.

    The weight is for a listed customer whose name is like the party's at all, so only those count as true.
    """
    share = pl.col("sort").replace_strict(shares, default=1.0)
    true = (share * pl.col("true")).sum().over("kind")
    return found.with_columns(share=share, prior=(true / pl.col("stranger_pairs")).log(2))


def chances(weights: np.ndarray, found: pl.DataFrame) -> np.ndarray:
    odds, customers = np.exp2(weights + found["prior"].to_numpy()), found["customer"].to_numpy()
    return odds / (1 + np.bincount(customers, odds))[customers]


def logit(found: pl.DataFrame, x: np.ndarray, fixed: np.ndarray, bits: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    """Newton's method for the conditional logit with weights `x @ bits + fixed`, starting from those bits."""
    firsts, share = found["customer"].is_first_distinct().arg_true().to_numpy(), found["share"].to_numpy()
    for _ in range(ROUNDS):
        stated = chances(x @ bits + fixed, found)
        weighted = x * stated[:, None]
        means = np.add.reduceat(weighted, firsts)
        slope = np.log(2) * x.T @ (share * (found["true"].to_numpy() - stated)) - ridge * bits
        curvature = np.log(2) ** 2 * ((x.T * share) @ weighted - (means.T * share[firsts]) @ means) + np.diag(ridge)
        step = np.linalg.solve(curvature, slope)
        bits = bits + step / max(1, np.abs(step).max() / 2)
    return bits


def fit(found: pl.DataFrame) -> np.ndarray:
    """A row of bits for each sort of name."""
    measures, personal = found["features"].to_numpy().astype(float), found["personal"].to_numpy()[:, None]
    by_sort, bits = (personal, 1 - personal), as_weights(fitted_coefficients()).names.astype(float)
    free = np.setdiff1d(np.arange(features.FEATURES), STATED)
    slopes = free[free != features.ALWAYS]
    fixed = (measures[:, STATED] * bits[1 - personal[:, 0]][:, STATED]).sum(1)

    x, ridge = np.hstack([measures[:, free] * own for own in by_sort]), np.tile(RIDGE * np.isin(free, slopes), 2)
    bits[:, free] = logit(mixed(found, FOR_SLOPES), x, fixed, bits[:, free].ravel(), ridge).reshape(2, -1)

    x = np.hstack(
        [*by_sort, *(measures[:, slopes] @ row[slopes, None] * own for row, own in zip(bits, by_sort, strict=True))]
    )
    scaled = logit(mixed(found, FOR_SCALE), x, fixed, np.append(bits[:, features.ALWAYS], [1, 1]), np.zeros(4))
    bits[:, features.ALWAYS], bits[:, slopes] = scaled[:2], bits[:, slopes] * scaled[2:, None]
    return bits


def chosen(parties: Parties, fitting: bool) -> Parties:
    """Those with an even number are kept for the check. One that another list has too would seem a stranger."""
    words = pl.col("names").str.to_lowercase().str.extract_all(r"\w+").list.sort().list.join(" ")
    names = parties.frame.with_row_index().explode("names")
    repeated = names.filter(pl.col("list") != pl.col("list").last().over(words))["index"]
    held_out = parties.frame["list_id"].str.contains(r"^\d*[02468]$").to_numpy()
    return parties.take(np.setdiff1d(np.flatnonzero(held_out != fitting), repeated))


def rewrite(bits: np.ndarray) -> None:
    lines = COEFFICIENTS_FILE.read_text().splitlines()
    rows = zip((line.split(",") for line in lines[-features.FEATURES :]), *bits, strict=True)
    fitted = [f"{cells[0]},{person:.2f},{other:.2f},{cells[-1]}" for cells, person, other in rows]
    COEFFICIENTS_FILE.write_text("\n".join([*lines[: -features.FEATURES], *fitted, ""]))


def check(found: pl.DataFrame) -> None:
    """Print, by weight, the probability that is stated and the share that is true."""
    found = found.with_columns(stated=chances(found["weight"].to_numpy(), found))
    means = (pl.col("stated", "true") * pl.col("share")).sum() / pl.col("share").sum()
    band = pl.Series([0, *BANDS]).gather(np.digitize(found["weight"], BANDS))
    with pl.Config(tbl_rows=-1):
        print(found.group_by("personal", from_bits=band).agg(pl.len(), means.round(3)).sort("personal", "from_bits"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", nargs="+", help="published lists with aliases")
    for name in ("people", "organisations"):
        parser.add_argument(f"--{name}", type=Path, action="append", required=True, help="unlisted names, one a line")
    parser.add_argument("--fit", action="store_true", help="rewrite the coefficients; repeat until they settle")
    given = parser.parse_args()
    parties = chosen(read_parties(given.lists, Settings(), None), given.fit)
    found = pl.concat(
        labelled(parties, [pl.Series(path.read_text().splitlines()) for path in paths], kind)
        for paths, kind in ((given.people, "person"), (given.organisations, "organisation"))
    ).with_columns(customer=pl.struct("set", "customer").rle_id())
    rewrite(fit(found)) if given.fit else check(mixed(found, FOR_SCALE))


if __name__ == "__main__":
    main()
