"""FollowTheMoney entities, one JSON object a line, as OpenSanctions publishes them."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import polars as pl

from sameas.errors import InputError
from sameas.files.jsonlines import parse_lines
from sameas.files.limits import check_nesting
from sameas.files.lists.columns import check_day_first
from sameas.files.lists.parties import DOWNLOAD_AGAIN, Statements, from_records, skipped

KINDS = {  # the schemas that are parties, in lower case
    "person": "person",
    "organization": "organisation",
    "company": "organisation",
    "publicbody": "organisation",
    "legalentity": None,
    "vessel": "vessel",
    "airplane": "aircraft",
}
_SNIFFED = 1 << 20  # bytes in which an entity's keys must appear
_OWNERS = {"sanction": "entity", "identification": "holder", "passport": "holder"}  # the property that names the party
_NUMBERS = (
    *("passportNumber", "idNumber", "socialSecurityNumber", "registrationNumber", "taxNumber", "vatCode", "innCode"),
    *("ogrnCode", "okpoCode", "leiCode", "dunsCode", "uscCode", "uniqueEntityId", "npiCode", "swiftBic", "bikCode"),
    *("imoNumber", "mmsi", "callSign", "serialNumber", "icaoCode"),
)


class _Entity(NamedTuple):
    id: str
    schema: str
    caption: object
    properties: dict[str, list[str]]

    def get(self, *names: str) -> list[str]:
        return [value for name in names for value in self.properties.get(name, ())]


def is_followthemoney(text: bytes) -> bool:
    start = text[:_SNIFFED].lstrip()
    return start.startswith(b"{") and all(
        re.search(key, start) for key in (rb'"schema"\s*:', rb'"properties"\s*:\s*\{')
    )


def read_followthemoney(text: bytes, name: str) -> Statements:
    parties: list[_Entity] = []
    addresses: dict[str, _Entity] = {}
    attached: defaultdict[str, list[_Entity]] = defaultdict(list)
    others: Counter[str] = Counter()
    ids = set()
    for entity in _entities(text, name):
        if entity.schema in KINDS:
            parties.append(entity)
        elif entity.schema == "address":
            addresses[entity.id] = entity
        elif entity.schema in _OWNERS:
            for owner in entity.get(_OWNERS[entity.schema]):
                attached[owner].append(entity)
        elif entity.id not in ids:
            others[entity.schema.title()] += 1
        ids.add(entity.id)
    if absent := sorted(attached.keys() - ids):
        raise InputError(
            f"{name} has sanctions or documents of parties that it does not hold, such as {absent[0][:80]}, so it is "
            f"cut short or filtered. {DOWNLOAD_AGAIN}"
        )
    notes = skipped(others, name)
    if lost := {key for party in parties for key in party.get("addressEntity")} - ids:
        notes.append(f"{name} refers to addresses that it does not hold ({len(lost):,}). Check that it is complete.")
    records = [_record(party, attached[party.id], addresses) for party in parties]
    dates = pl.Series([date for record in records for date in record["birth_dates"]], dtype=pl.String)
    check_day_first(dates, name, published_so=False)
    return Statements("FollowTheMoney JSON lines", from_records(records), notes)


def _entities(text: bytes, name: str) -> Iterator[_Entity]:
    decoder, advice = json.JSONDecoder(parse_int=str, parse_float=str), f"It may be cut short. {DOWNLOAD_AGAIN}"
    return chain.from_iterable(parse_lines(text, name, decoder, _flatten, advice))


def _flatten(record: Any, place: str, depth: int = 0) -> list[_Entity]:
    """An entity, and after it those that are written inside it in place of their ids."""
    check_nesting(depth, place)
    match record:
        case {"id": str(key), "schema": str(schema), "properties": dict(properties)}:
            entities = [_Entity(key, schema.strip().lower(), record.get("caption"), {})]
        case _:
            raise InputError(f"{place} is not an entity with an id, a schema and properties. {DOWNLOAD_AGAIN}")
    for name, values in properties.items():
        texts = entities[0].properties[name] = []
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, str):
                texts.append(value)
            elif value is not None:
                inner = _flatten(value, place, depth + 1)
                texts.append(inner[0].id)
                entities += inner
                if owner := _OWNERS.get(inner[0].schema):
                    inner[0].properties.setdefault(owner, [key])
    return entities


def _record(party: _Entity, attached: list[_Entity], addresses: dict[str, _Entity]) -> dict[str, Any]:
    kind = KINDS[party.schema]
    places = [addresses[key] for key in party.get("addressEntity") if key in addresses]
    countries = party.get("nationality", "citizenship", "jurisdiction", "flag", "mainCountry", "country")
    if kind != "person":
        countries += [country for place in places for country in place.get("country")]
    sanctions = [entity for entity in attached if entity.schema == "sanction"]
    numbers = [number for entity in attached for number in entity.get("number", "passportNumber")]
    programmes = [programme for entity in sanctions for programme in entity.get("programId") or entity.get("program")]
    return {
        "id": party.id,
        "kind": kind,
        "names": _names(party),
        "weak_names": party.get("weakAlias", "abbreviation"),
        "birth_dates": party.get("birthDate"),
        "birth_places": party.get("birthPlace"),
        "countries": countries,
        "sex": party.get("gender"),
        "identifiers": party.get(*_NUMBERS) + numbers,
        "addresses": party.get("address") + [address for place in places for address in _addresses(place)],
        "programmes": party.get("programId") + programmes,
    }


def _names(party: _Entity) -> list[str]:
    """Whole names, the caption first. The parts of names are not paired with each other, so they are a last resort."""
    names = sorted(party.get("name"), key=lambda name: name != party.caption)
    if not names:
        parts = ("firstName", "secondName", "middleName", "fatherName")
        given = " ".join(value for part in parts for value in party.get(part)[:1])
        names = [", ".join(filter(None, (last, given))) for last in party.get("lastName") or [""]]
    return names + party.get("alias", "previousName")


def _addresses(address: _Entity) -> list[str]:
    parts = ("street", "postOfficeBox", "postalCode", "city", "region", "country")
    return address.get("full") or [", ".join(value for part in parts for value in address.get(part)[:1])]
