"""Why a customer did or did not alert on a party."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from sameas.errors import InputError
from sameas.explain.explanation import Explanation, Step, Term
from sameas.files.batches import read_batches
from sameas.model.saved import Model
from sameas.resolve.clusters import log_odds_of, probability
from sameas.screening.customers import numbered, read_customers
from sameas.screening.hits import OUTWEIGHED, PROBABILITY_DIGITS, one_for_each_pair, tabulate_hits, with_probabilities
from sameas.screening.model import make_matcher, stated_screening
from sameas.screening.parties import read_parties
from sameas.screening.profiles import take_profiles
from sameas.settings.toml import settings_from_dict

_DETAILS = {"name": "names", "weak alias": "weak_names", "birth date": "birth_dates", "sex": "sex"}
_DETAILS |= {"country": "countries", "place": "places", "identifier": "identifiers"}


def explain_pair(
    alerts: pl.DataFrame, hits: pl.DataFrame, run: dict[str, Any], model: Model, customer_id: str, list_id: str
) -> Explanation:
    found = alerts.filter(customer_id=customer_id, list_id=list_id)
    if found.height:
        return explain_alert(found.row(0, named=True), run["outcome"]["prior"])
    behind = one_for_each_pair(hits.filter(customer_id=customer_id, list_id=list_id).drop(OUTWEIGHED, strict=False))
    pair = (behind if behind.height else _score_again(run, model, customer_id, list_id)).row(0, named=True)
    return explain_alert(pair | {"status": None, OUTWEIGHED: behind.height > 0}, run["outcome"]["prior"])


def explain_alert(alert: dict[str, Any], prior: float) -> Explanation:
    """The explanation of one alert. `alert` is a row of `Alerts.every_alert`. Its status is None if it is no alert."""

    def term(label: str, level: str, bits: float) -> Term:
        if label == "name" and alert["listed_name"]:
            left, right = alert["customer_name"], alert["listed_name"]
        elif label == "kind":
            left, right = "person", alert["party"]["kind"]
        else:
            left, right = ("; ".join(alert[side][_DETAILS[label]]) for side in ("customer", "party"))
        return Term(label, label, left, right, level, bits)

    terms = tuple(term(one["detail"], one["level"], one["bits"]) for one in alert["terms"])
    programmes = f", under {', '.join(alert['programmes'])}" if alert["programmes"] else ""
    notes = [f"The party is on {alert['list']}{programmes}."]
    if alert["same_name"]:
        notes.append("The same name alerts whatever its probability.")
    elif alert.get("by_rule"):
        notes.append("The same identifier, or a weak alias with the exact birth date, alerts whatever its probability.")
    if alert.get(OUTWEIGHED):
        notes.append("Another party of this list fits the customer far better. This one alerts if that one is cleared.")
    if alert["contradicted"]:
        notes.append("Other details contradict the name.")
    if alert.get("time"):
        notes.append("{reviewer} decided it at {time}: {reason}".format(**alert))
    if alert["status"] is None and not any(one.name == "name" and one.level != "different" for one in terms):
        notes.append(
            "No strong name of the party is like the customer's. Without that, only an identifier can alert, or a "
            "weak alias with the exact birth date."
        )
    decision = {None: "no alert", "open": "alert"}.get(alert["status"], f"alert, {alert['status']}")
    return Explanation(
        alert["customer_id"],
        alert["list_id"],
        decision,
        alert["probability"],
        "scored",
        terms,
        _steps(alert["weight"], log_odds_of(prior), alert["probability"]),
        notes=tuple(notes),
    )


def _steps(weight: float, prior: float, stated: float) -> tuple[Step, ...]:
    alone = round(float(probability(np.array(weight + prior))), PROBABILITY_DIGITS)
    if abs(alone - stated) <= 2 * 10**-PROBABILITY_DIGITS:
        return (Step("the stated prior", prior, stated),)
    rivals = log_odds_of(max(stated, 10**-PROBABILITY_DIGITS)) - weight - prior
    return Step("the stated prior", prior, alone), Step("the customer's other alerts on this list", rivals, stated)


def _score_again(run: dict[str, Any], model: Model, customer_id: str, list_id: str) -> pl.DataFrame:
    if absent := [one["name"] for one in run["inputs"] if not one["path"]]:
        raise InputError(
            f"{customer_id!r} has no alert on {list_id!r}. To say why, {absent[0]} must be read again, "
            "and it was not a file. Screen that customer with a Screener and a low alert_probability."
        )
    (ours, *lists), settings = run["inputs"], settings_from_dict(run["settings"])
    if not any(one["id"] for one in lists if not one["list_format"]):  # an older version did not look for a key
        settings = replace(settings, right=replace(settings.right, id=""))
    parties = read_parties([one["path"] for one in lists], settings, run["list_encoding"])
    batches, hits = read_batches(ours["path"], label="customers", encoding=run["encoding"]), []
    party = parties.take(np.flatnonzero(parties.frame["list_id"] == list_id))
    matcher = make_matcher(party, model, stated_screening(model))
    for batch, before in numbered(batches):
        customers = read_customers(batch, before, model.plan_for([batch], settings, screening=True), model.cleaning())
        rows = np.flatnonzero(customers.rows["customer_id"] == customer_id)
        profiles = take_profiles(customers.profiles, rows)
        hits.append(
            tabulate_hits(matcher.screen(profiles, every_pair=True), customers.rows[rows], profiles, party.frame)
        )
    for one, sha256 in zip(run["inputs"], [batches.sha256, *(own.table.sha256 for own in parties.lists)], strict=True):
        if one["sha256"] != sha256:
            raise InputError(
                f"{customer_id!r} has no alert on {list_id!r}. To say why, {one['path']} must be read again, "
                "and it has changed. Put back the file that was screened, or screen again."
            )
    if (found := one_for_each_pair(with_probabilities(pl.concat(hits), run["outcome"]["prior"]))).is_empty():
        unknown = (
            f"no customer has the id {customer_id!r}"
            if party.frame.height
            else f"no list has the reference {list_id!r}"
        )
        raise InputError(f"{unknown}. Give the customer's id first, and then the party's.")
    return found
