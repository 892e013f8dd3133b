"""Small invented watch lists, written as their publishers would write them."""

import csv
import io
import json
from dataclasses import dataclass
from datetime import date
from xml.sax.saxutils import escape


@dataclass(frozen=True)
class Party:
    id: str
    name: str  # "SURNAME, Given" for a person
    kind: str = "person"
    aliases: tuple[str, ...] = ()
    weak: tuple[str, ...] = ()
    born: tuple[str, ...] = ()  # "1961-02-12", "1961", "circa 1961" or "1961 to 1963"
    country: str = ""
    sex: str = ""
    number: str = ""
    city: str = ""
    programme: str = "TEST"


PARTIES = (
    Party(
        "101",
        "VORNAKOV, Ilya Petrovich",
        aliases=("VORNAKOFF, Ilia", "Илья Ворнаков"),
        weak=("The Miller's Son",),
        born=("1961-02-23", "1962"),
        country="Russia",
        sex="Male",
        number="71-0-4455",
        city="Tver",
    ),
    Party("102", "QUELLMAR TRADING, LTD.", "organisation", ("QUELLMAR & SONS",), country="Malta", city="Valletta"),
    Party("205", "OKONDJA, Marthe", born=("1975",), country="Gabon", sex="Female", programme="OTHER"),
    Party("310", "AL-TARIFANI, Samir", aliases=("TARIFANI, Sameer",), weak=("Abu Zafir",), born=("1980-11-03",)),
)


def write_ofac(folder, parties=PARTIES, *, names=("sdn.csv", "alt.csv", "add.csv", "sdn_comments.csv")):
    """Write a set, and return its main file. The comments file is written only if some remarks need it."""
    main, aliases, addresses, comments = [], [], [], []
    for party in parties:
        items = [f"{'alt. ' * bool(place)}DOB {_in_words(born)}" for place, born in enumerate(party.born)]
        items += [f"nationality {party.country}"] * bool(party.country and party.kind == "person")
        items += [f"Gender {party.sex}"] * bool(party.sex)
        items += [f"Passport {party.number} (Nowhere) issued 01 Jan 2010"] * bool(party.number)
        remarks = "; ".join(items + [f"a.k.a. '{name}'" for name in party.weak])
        remarks += "." * bool(remarks)
        kind = {"person": "individual", "organisation": ""}.get(party.kind, party.kind)
        main.append([int(party.id), party.name, kind, party.programme, *[""] * 7, remarks[:1000]])
        comments += [[int(party.id), remarks[1000:]]] * (len(remarks) > 1000)
        aliases += [[int(party.id), len(aliases) + place, "aka", name, ""] for place, name in enumerate(party.aliases)]
        addresses.append([int(party.id), len(addresses), "", party.city, party.country if party.city else "", ""])
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in zip(names, [main, aliases, addresses, comments or None], strict=True):
        if rows is not None:
            lines = (",".join(map(_ofac_cell, row)) + "\r\n" for row in rows)
            (folder / name).write_bytes(f"{''.join(lines)}\x1a".encode())
    return folder / names[0]


def _ofac_cell(cell):
    return str(cell) if isinstance(cell, int) else '"' + cell.replace('"', '""') + '"' if cell else "-0- "


def _in_words(born):
    return date.fromisoformat(born).strftime("%d %b %Y") if born.count("-") == 2 else born


def write_un(path, parties=PARTIES):
    groups = {"INDIVIDUAL": "", "ENTITY": ""}
    for party in parties:
        tag = "INDIVIDUAL" if party.kind == "person" else "ENTITY"
        surname, given = _parts(party)
        body = _tags(FIRST_NAME=given or surname, SECOND_NAME=surname if given else "", UN_LIST_TYPE=party.programme)
        body += _tags(REFERENCE_NUMBER=party.id, GENDER=party.sex)
        body += _element("NATIONALITY", VALUE=party.country if tag == "INDIVIDUAL" else "")
        for quality, names in (("Good", party.aliases), ("Low", party.weak)):
            body += "".join(_element(f"{tag}_ALIAS", QUALITY=quality, ALIAS_NAME=name) for name in names)
        body += _element(f"{tag}_ADDRESS", CITY=party.city, COUNTRY=party.country if party.city else "")
        body += "".join(_element("INDIVIDUAL_DATE_OF_BIRTH", **_un_date(born)) for born in party.born)
        body += _element("INDIVIDUAL_DOCUMENT", NUMBER=party.number)
        groups[tag] += f"<{tag}>{body}</{tag}>\n"
    lists = f"<INDIVIDUALS>{groups['INDIVIDUAL']}</INDIVIDUALS><ENTITIES>{groups['ENTITY']}</ENTITIES>"
    made = ' dateGenerated="2026-02-27T00:00:09.554Z"'
    return _write(
        path, f'<?xml version="1.0" encoding="UTF-8"?>\n<CONSOLIDATED_LIST{made}>{lists}</CONSOLIDATED_LIST>\n'
    )


def _un_date(born):
    if " to " in born:
        return {"TYPE_OF_DATE": "BETWEEN", "FROM_YEAR": born[:4], "TO_YEAR": born[-4:]}
    if born.startswith("circa"):
        return {"TYPE_OF_DATE": "APPROXIMATELY", "YEAR": born[-4:]}
    return {"TYPE_OF_DATE": "EXACT", "DATE" if "-" in born else "YEAR": born}


def _tags(**children):
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for tag, text in children.items())


def _element(tag, **children):
    return f"<{tag}>{_tags(**children)}</{tag}>\n"


def write_targets(path, parties=PARTIES):
    """OpenSanctions' simple CSV, which has no weak aliases and no sex."""
    header = [
        "id",
        "schema",
        "name",
        "aliases",
        "birth_date",
        "countries",
        "addresses",
        "identifiers",
        "sanctions",
        "last_seen",
        "last_change",
    ]
    rows = [
        [party.id, _SCHEMAS[party.kind], party.name]
        + [
            _csv([values], delimiter=";").removesuffix("\r\n") if any(values) else ""
            for values in (party.aliases, party.born, [party.country], [party.city], [party.number], [party.programme])
        ]
        + ["2025-05-23T18:28:10", "2024-08-08T18:27:02"]
        for party in parties
    ]
    return _write(path, _csv([header, *rows], quoting=csv.QUOTE_ALL))


_SCHEMAS = {"person": "Person", "organisation": "Company", "vessel": "Vessel", "aircraft": "Airplane"}


def write_followthemoney(path, parties=PARTIES):
    lines = []

    def entity(key, schema, **properties):
        stated = {name: list(filter(None, values)) for name, values in properties.items() if any(values)}
        lines.append(json.dumps({"id": key, "schema": schema, "properties": stated}, ensure_ascii=False) + "\n")

    for party in parties:
        entity(f"s-{party.id}", "Sanction", entity=[party.id], program=[party.programme])
        if party.number:
            entity(f"p-{party.id}", "Passport", holder=[party.id], number=[party.number])
        if party.city:
            entity(f"a-{party.id}", "Address", city=[party.city])
        names = {"name": [party.name], "alias": party.aliases, "weakAlias": party.weak}
        facts = {"birthDate": party.born, "country": [party.country], "gender": [party.sex]}
        entity(party.id, _SCHEMAS[party.kind], **names, **facts, addressEntity=[party.city and f"a-{party.id}"])
    return _write(path, "".join(lines))


def write_uk(path, parties=PARTIES, *, ofsi=False):
    """A row for each name and birth date, with the primary name last."""
    header = (
        "Name 6,Name 1,Alias Type,Alias Quality,DOB,Nationality,Passport Number,Address 1,Country,Group Type,Regime,"
        "Gender,Group ID"
        if ofsi
        else "Name 6,Name 1,Name type,Alias strength,D.O.B,Nationality(/ies),Passport number,Address Line 1,"
        "Address Country,Designation Type,Regime Name,Gender,Unique ID"
    )
    rows = []
    for party in parties:
        names = [(name, "", "Alias", "Good quality a.k.a") for name in party.aliases]
        names += [(name, "", "Alias", "Low quality a.k.a") for name in party.weak]
        kind = {"person": "Individual", "organisation": "Entity", "vessel": "Ship"}[party.kind]
        rest = [party.country * (party.kind == "person"), party.number, party.city, party.country * bool(party.city)]
        for name in [*names, (*_parts(party), "Primary Name", "")]:
            for born in party.born or [""]:
                day_first = f"dd/mm/{born}" if born.isdigit() else "/".join(reversed(born.split("-")))
                rows.append([*name, day_first, *rest, kind, party.programme, party.sex, party.id])
    title = "Last Updated,03/06/2026" if ofsi else "Report Date: 03-Jun-2026"
    return _write(path, f"{title}\r\n{header}\r\n{_csv(rows)}")


def write_eu(path, parties=PARTIES):
    """A row for each fact."""
    rows = []
    for party in parties:
        surname, given = _parts(party)
        name = {"NameAlias_LastName": surname * bool(given), "NameAlias_FirstName": given}
        facts = [name | {"NameAlias_WholeName": f"{given} {surname}".strip(), "NameAlias_Gender": party.sex}]
        facts += [{"NameAlias_WholeName": alias} for alias in party.aliases]
        facts += [{"NameAlias_WholeName": alias, "NameAlias_Remark": "Low quality alias"} for alias in party.weak]
        for born in map(_un_date, party.born):
            facts.append({f"BirthDate_{_EU_DATES[key]}": value for key, value in born.items()})
            facts[-1]["BirthDate_Circa"] = "YES" if born["TYPE_OF_DATE"] == "APPROXIMATELY" else "NO"
        facts += [{"Citizenship_CountryDescription": party.country * (party.kind == "person")}]
        facts += [{"Address_City": party.city, "Address_CountryDescription": party.country * bool(party.city)}]
        facts += [{"Identification_Number": party.number}]
        entity = {"Entity_LogicalId": party.id, "Entity_SubjectType": "P" if party.kind == "person" else "E"}
        entity = {"fileGenerationDate": "05/08/2026"} | entity
        rows += [entity | {"Entity_Regulation_Programme": party.programme} | fact for fact in facts]
    header = list(dict.fromkeys(key for row in rows for key in row)) or ["Entity_LogicalId", "NameAlias_WholeName"]
    return _write(path, "\ufeff" + _csv([header, *([row.get(key) for key in header] for row in rows)], delimiter=";"))


_EU_DATES = {
    "TYPE_OF_DATE": "Circa",
    "DATE": "BirthDate",
    "YEAR": "Year",
    "FROM_YEAR": "YearRangeFrom",
    "TO_YEAR": "YearRangeTo",
}


def write_csl(path, parties=PARTIES, **cells):
    """The US Consolidated Screening List, which has codes for countries and marks no alias as weak."""
    header = (
        "_id,source,type,programs,name,addresses,license_policy,vessel_owner,alt_names,dates_of_birth,nationalities,ids"
    )
    rows = []
    for party in parties:
        country = {"Russia": "RU", "Malta": "MT", "Gabon": "GA"}.get(party.country, "")
        row = {
            "_id": party.id,
            "source": "Specially Designated Nationals (SDN) - Treasury Department",
            "type": {"person": "Individual", "organisation": "Entity"}.get(party.kind, party.kind.title()),
            "programs": party.programme,
            "name": party.name,
            "addresses": party.city and f"{party.city}, {country}",
            "alt_names": "; ".join(party.aliases),
            "dates_of_birth": "; ".join(party.born),
            "nationalities": country * (party.kind == "person"),
            "ids": party.number and f"Passport, {party.number}, {country}; Gender, {party.sex}",
        } | cells
        rows.append([row.get(name, "") for name in header.split(",")])
    return _write(path, f"{header}\r\n{_csv(rows, quoting=csv.QUOTE_ALL)}")


def _parts(party):
    return party.name.partition(", ")[::2] if party.kind == "person" else (party.name, "")


def _csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def _write(path, text):
    path.write_bytes(text.encode())
    return path
