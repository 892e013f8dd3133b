"""Screen one customer at a time."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

from sameas.api.options import PathLike
from sameas.api.screening import as_lists, screening_model, screening_settings
from sameas.files.tables import Source, log_notes
from sameas.model.saved import Model
from sameas.screening.hits import outweighed, probabilities
from sameas.screening.model import make_matcher, rival_lead
from sameas.screening.parties import read_parties
from sameas.screening.record import Given, record_profile
from sameas.settings.checks import check_choice
from sameas.settings.options import DateOrder, Settings


class Alert(NamedTuple):
    """As a row of `screen(...).alerts`."""

    list_id: str
    probability: float
    weight: float
    list: str
    programme: str
    same_name: bool
    contradicted: bool
    reasons: str
    customer_name: str | None
    listed_name: str | None


class Screener:
    """Watch lists that are read once, to screen one customer at a time. Any number of threads may share one.

    With the `model` of a screening, the alerts are those that it would give. Without one, words are counted in the
    lists alone, so names that are common among your customers weigh more than they should. `date_order` is for birth
    dates such as 03/04/1975. The other options are those of `screen`.

    >>> import polars as pl
    >>> screener = Screener(pl.DataFrame({"id": ["L7"], "name": ["Norvik Marine Services Group"]}))
    >>> [alert.list_id for alert in screener.screen("NORVIK MARINE SRVCS GRP")]
    ['L7']
    """

    def __init__(
        self,
        lists: Source | Sequence[Source],
        *,
        model: Model | PathLike | None = None,
        prior: float | None = None,
        alert_probability: float | None = None,
        date_order: DateOrder | None = None,
        settings: Settings | PathLike | None = None,
        list_id: str | None = None,
        encoding: str | None = None,
    ) -> None:
        if date_order is not None:
            check_choice("date_order", date_order, get_args(DateOrder))
        saved, screening = screening_model(model, prior, alert_probability)
        parties = read_parties(as_lists(lists), screening_settings(settings, None, list_id), encoding)
        log_notes(warning for one in parties.lists for warning in one.warnings())
        self._order, self._matcher = date_order, make_matcher(parties, saved, screening)
        frame = parties.frame
        self._prior, self._lists = screening.prior, frame["list"].rle_id().to_numpy()
        self._parties = list(zip(frame["list_id"], frame["list"], frame["programmes"].list.join("; "), strict=True))
        self._lead = rival_lead(saved)
        # So that the first customer does not wait for the kernels to load.
        self.screen([*parties.profiles["names"].items[:3], "A B"], birth_date=1975, country="FI", sex="f")

    def screen(
        self,
        name: Given,
        *,
        birth_date: Given = None,
        sex: Given = None,
        country: Given = None,
        place: Given = None,
        identifier: Given = None,
    ) -> list[Alert]:
        """The alerts on a person or an organisation, heaviest first. Each detail may be one value or a list.

        `place` is a birthplace, a town or an address. A name that cannot be screened raises `InputError`.
        """
        details = {
            "birth_dates": birth_date,
            "sex": sex,
            "countries": country,
            "places": place,
            "identifiers": identifier,
        }
        hits = self._matcher.screen(record_profile({"names": name, **details}, self._order))  # type: ignore[dict-item]
        rivals = self._lists[hits.parties]
        chances = probabilities(hits.weights, self._prior, rivals)
        shown = ~outweighed(hits.weights, hits.by_rule, hits.listed_names, rivals, self._lead)
        columns = hits.same_name, hits.contradicted, hits.reasons(), hits.customer_names, hits.listed_names
        alerts = []
        for party, chance, weight, *findings in zip(
            *(own[shown].tolist() for own in (hits.parties, chances, hits.weights, *columns)), strict=True
        ):
            list_id, list_, programme = self._parties[party]
            alerts.append(Alert(list_id, chance, weight, list_, programme, *findings))
        return sorted(alerts, key=lambda alert: (-alert.weight, alert.list_id, alert.list))
