"""From one task's people to its share of the tables and of the figures."""

from collections.abc import Iterator

import numpy as np

from sameas.fields.records import Records
from sameas.labels.imposing import impose, keep_apart
from sameas.labels.pairs import Labels
from sameas.resolve.people import People
from sameas.result.findings import count_outcome
from sameas.result.links import tabulate
from sameas.settings.options import Settings
from sameas.spark.parcels import DRIVER, Parcel


def tabulate_part(
    part: int, records: Records, people: People, settings: Settings, labels: Labels, lost_share: float
) -> Iterator[Parcel]:
    """Parcels named "links" and "clusters". The driver is told the "figures"."""
    decided = impose(labels, people if records.linking else keep_apart(labels, people))
    tables = tabulate(records, decided, settings, lost_share)
    yield Parcel(part, "links", tables.links)
    if tables.clusters is not None:
        yield Parcel(part, "clusters", tables.clusters)
    yield Parcel(DRIVER, "figures", (count_outcome(tables, people, 0), tables.lost, np.bincount(tables.sizes)))
