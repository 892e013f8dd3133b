"""Hits as a table that stands alone: each row holds all that is known of its customer and its party."""

import numpy as np
import polars as pl

from sameas.labels.seen import digests
from sameas.parse.folding import fold
from sameas.resolve.clusters import log_odds_of
from sameas.runtime.arrays import Array, Bools, Floats
from sameas.screening.matcher import Hits
from sameas.screening.profiles import DETAILS, Profiles, profile_frame, take_profiles

IDENTIFYING = tuple(detail for detail in DETAILS if detail != "programmes")
PAIR = ("customer_id", "list_id", "list")
PROBABILITY_DIGITS = 6
OUTWEIGHED = "outweighed"  # the column of a saved hit that is kept in case its rival is cleared


def tabulate_hits(hits: Hits, rows: pl.DataFrame, customers: Profiles, parties: pl.DataFrame) -> pl.DataFrame:
    """`rows` is the `CustomerBatch.rows` of `customers`. `parties` is a `Parties.frame`."""
    ours, theirs = rows[hits.customers], parties[hits.parties]
    texts = {"reasons": hits.reasons(), "customer_name": hits.customer_names, "listed_name": hits.listed_names}
    return pl.DataFrame(
        {
            "customer_id": ours["customer_id"],
            "list_id": theirs["list_id"],
            "weight": hits.weights,
            "list": theirs["list"],
            "programmes": theirs["programmes"],
            "by_rule": hits.by_rule,
            "same_name": hits.same_name,
            "contradicted": hits.contradicted,
            **{name: pl.Series(own.tolist(), dtype=pl.String) for name, own in texts.items()},
            "terms": _terms(hits),
            "customer": profile_frame(take_profiles(customers, hits.customers)).select(IDENTIFYING).to_struct(),
            "party": theirs.select("kind", *IDENTIFYING).to_struct(),
            "row": ours["row"],
            "row_key": ours["row_key"],
            "party_key": theirs["party_key"],
        }
    )


def _terms(hits: Hits) -> pl.Series:
    """For each hit, a list of the `detail`, `level` and `bits` of its terms."""
    texts = pl.Series(hits.terms.T.ravel().tolist(), dtype=pl.String).str.split_exact(": ", 1)
    terms = texts.struct.rename_fields(["detail", "level"]).struct.unnest().with_columns(bits=hits.bits.T.ravel() + 0.0)
    lists = terms.to_struct().reshape((len(hits.weights), len(hits.terms))).arr.to_list()
    return lists.list.filter(pl.element().struct["detail"] != "")


def with_terms(hits: pl.DataFrame) -> pl.DataFrame:
    """Version 0.3.0 stored the terms of a hit only as the line of its `reasons`."""
    if "terms" in hits:
        return hits
    term = pl.element().str.extract_groups(r"(?<detail>[^:]+): (?<level>.+) \((?<bits>.+)\)")
    typed = term.struct.with_fields(pl.field("bits").cast(pl.Float64))
    return hits.with_columns(terms=pl.col("reasons").str.split("; ").list.eval(typed))


def probabilities(weights: Floats, prior: float, rivals: Array, counted: Bools | bool = True) -> Floats:
    """A customer is at most one party of a list, so hits with the same number in `rivals` share their chances."""
    odds = np.exp2(weights + log_odds_of(prior))
    chances: Floats = odds / (1 + np.bincount(rivals, odds * counted)[rivals])
    return chances.round(PROBABILITY_DIGITS)


def with_probabilities(hits: pl.DataFrame, prior: float) -> pl.DataFrame:
    """Of several rows of a customer, the one that is most like each party counts."""
    hits = hits.sort(*PAIR, "weight", descending=True)
    counted = hits.select(pl.struct(PAIR).is_first_distinct()).to_series().to_numpy()
    return hits.with_columns(probability=probabilities(hits["weight"].to_numpy(), prior, rivals_of(hits), counted))


def outweighed(
    weights: Floats, by_rule: Bools, listed: Array, rivals: Array, lead: float, leading: Bools | bool = True
) -> Bools:
    """The hits that alert only by their weight, while one of their `rivals` weighs `lead` bits more.

    The two `listed` names must have a word that starts alike, or they may be two holders of one account.
    """
    standing = np.where(leading, weights, -np.inf)
    order, leaders = np.lexsort((listed.astype(str), standing)), np.zeros(rivals.max(initial=0) + 1, np.intp)
    leaders[rivals[order]] = order
    found: Bools = ~by_rule & ((standing[leaders[rivals]] - weights).round(1) > lead)
    if found.any():
        ours, theirs = (_word_starts(listed[own]) for own in (found, leaders[rivals[found]]))
        found[found] = (ours.list.set_intersection(theirs).list.len() > 0).fill_null(False).to_numpy()
    return found


def _word_starts(names: Array) -> pl.Series:
    return fold(pl.Series(names.tolist(), dtype=pl.String)).str.extract_all(r"\b[a-z0-9]{3}")


def rivals_of(hits: pl.DataFrame) -> Array:
    return hits.select(pl.struct("customer_id", "list").rank("dense")).to_series().to_numpy()


def one_for_each_pair(hits: pl.DataFrame) -> pl.DataFrame:
    """The best hit of each customer and party, heaviest first, with the `identity` of the two. None is outweighed.

    The identity changes with any identifying detail of the party, or of a row of the customer that hit it. It does not
    change with letter case, spaces, punctuation, or the way that a date or a country is written.
    """
    if OUTWEIGHED in hits:
        hits = hits.filter(~pl.col(OUTWEIGHED)).drop(OUTWEIGHED)
    hits = hits.with_columns(identity=_identities(hits["customer"]), party_identity=_identities(hits["party"]))
    order = [*({"by_rule"} & {*hits.columns}), "same_name", "weight", "identity", "customer_name", "listed_name"]
    all_rows = pl.col("identity").unique().sort().str.join("\n").over(PAIR) + "\n\n" + pl.col("party_identity")
    best = hits.sort(order, descending=True).with_columns(identity=all_rows).unique(PAIR, keep="first")
    return best.drop("party_identity", "row_key", "party_key").sort(
        "weight", *PAIR, descending=[True, False, False, False]
    )


def seen(identities: pl.Series) -> pl.Series:
    """What the decision store keeps of each identity. Stored decisions rest on it, so it must never change."""
    return digests(identities)


def _identities(records: pl.Series) -> pl.Series:
    parts = []
    for detail in IDENTIFYING:
        values = records.struct.field(detail).to_frame("value").with_row_index().explode("value", empty_as_null=True)
        letters = pl.col("value").str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[^\p{L}\p{M}\p{N}]", "")
        values = values.with_columns(letters.fill_null(""))
        parts.append(
            values.group_by("index", maintain_order=True).agg(pl.col("value").unique().sort().str.join("|"))["value"]
        )
    return pl.select(pl.concat_str(parts, separator=";")).to_series()
