"""The UN Security Council's consolidated list, as XML."""

import re
from collections.abc import Iterable
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from sameas.errors import InputError
from sameas.files.limits import MAX_NESTING, MAX_VALUE_LENGTH
from sameas.files.lists.editions import edition_date
from sameas.files.lists.parties import DOWNLOAD_AGAIN, Statements, from_records

_KINDS = {"INDIVIDUAL": "person", "ENTITY": "organisation"}
_PLACE = ("STREET", "CITY", "STATE_PROVINCE", "ZIP_CODE", "COUNTRY")

_DATE = r"(?:\d\d? )?(?:[A-Z][a-z]{2,8}\.? ?)?\d{4}\b"
_BORN = re.compile(rf"\b(?:DP?OB|[Bb]orn)\b[^\d;.]{{0,40}}?({_DATE})(?: b\) ({_DATE}))?")
_OTHER_SCRIPT = re.compile(r"(?i)(?:original script|in arabic): ([^a-z;()]+)")
_BRACKETED = re.compile(r"\((?:original script:)?([^()]*)\)$")


def is_xml(data: bytes) -> bool:
    """Whether these bytes are XML, in UTF-8, UTF-16 or any encoding that agrees with ASCII."""
    return bool(re.match(rb"[\s\xef\xbb\xbf\xfe\xff]*<(\?xml|!|CONSOLIDATED_LIST)", data[:1000].replace(b"\0", b"")))


def read_un(data: bytes, name: str) -> Statements:
    root = _parse(data, name)
    records = [_record(party) for party in root.iter() if party.tag in _KINDS]
    return Statements("UN XML", from_records(records), edition=edition_date(root.get("dateGenerated")))


def _parse(data: bytes, name: str) -> Element:
    builder, parser = TreeBuilder(), expat.ParserCreate()
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if not depth and tag != "CONSOLIDATED_LIST":
            raise InputError(f"{name} is XML or HTML, but not the UN's list. Give any other list in its CSV form.")
        depth += 1
        if depth > MAX_NESTING:
            raise InputError(f"{name} has elements nested more than {MAX_NESTING} deep. {DOWNLOAD_AGAIN}")
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        if len(builder.end(tag).text or "") > MAX_VALUE_LENGTH:
            raise InputError(
                f"{name}, line {parser.CurrentLineNumber}: a value is longer than the limit of "
                f"{MAX_VALUE_LENGTH:,} characters. {DOWNLOAD_AGAIN}"
            )

    def refuse_doctype(*_: object) -> NoReturn:  # the only place where entities can be declared
        raise InputError(f"{name} has a DOCTYPE, which is not allowed: it may be a web page. {DOWNLOAD_AGAIN}")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, builder.data
    parser.StartDoctypeDeclHandler = refuse_doctype
    try:
        parser.Parse(data, True)
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two are for its stated encoding
        raise InputError(
            f"{name} is cut short, or is not XML in the encoding that it states ({error}). {DOWNLOAD_AGAIN}"
        ) from error
    return builder.close()


def _record(party: Element) -> dict[str, Any]:
    primary = _joined(party, ("FIRST_NAME", "SECOND_NAME", "THIRD_NAME", "FOURTH_NAME"), " ")
    names, weak_names = _names(primary) + _names(_text(party, "NAME_ORIGINAL_SCRIPT")), list[str]()
    dates = [_birth_date(entry) for entry in party.findall("INDIVIDUAL_DATE_OF_BIRTH")]
    birth_places = [_joined(place, _PLACE) for place in party.findall("INDIVIDUAL_PLACE_OF_BIRTH")]
    for alias in party.findall(f"{party.tag}_ALIAS"):
        text, note = _text(alias, "ALIAS_NAME"), _text(alias, "NOTE")
        is_weak = _text(alias, "QUALITY").lower() == "low"
        (weak_names if is_weak else names).extend(_names(text) + _OTHER_SCRIPT.findall(note))
        dates.append(_without_zone(_text(alias, "DATE_OF_BIRTH")))
        dates += [date for found in _BORN.findall(f"{text}; {note}") for date in found]
        birth_places.append(_joined(alias, ("CITY_OF_BIRTH", "COUNTRY_OF_BIRTH")))
    addresses = party.findall(f"{party.tag}_ADDRESS")
    countries = [(value.text or "") for entry in party.findall("NATIONALITY") for value in entry]
    if party.tag == "ENTITY":
        countries += [_text(address, "COUNTRY") for address in addresses]
    return {
        "id": _text(party, "REFERENCE_NUMBER") or _text(party, "DATAID"),
        "kind": _KINDS[party.tag],
        "names": names,
        "weak_names": weak_names,
        "birth_dates": dates,
        "birth_places": birth_places,
        "countries": [" ".join(country.split()) for country in countries if country != "na"],
        "sex": [_text(party, "GENDER")],
        "identifiers": [_text(document, "NUMBER") for document in party.findall("INDIVIDUAL_DOCUMENT")],
        "addresses": [_joined(address, _PLACE) for address in addresses],
        "programmes": [_text(party, "UN_LIST_TYPE")],
    }


def _names(text: str) -> list[str]:
    """The names in one element, which may add other spellings in brackets, or a date of birth.

    >>> _names("Ivo Rask (original script: Иво Раск)"), _names("Ivo Rask; Iwo Rask, born in 1963")
    (['Ivo Rask', 'Иво Раск'], ['Ivo Rask', 'Iwo Rask'])
    """
    text = re.sub(r",? born (?=in |on |\d).*| \(original script\)| - sub-unit name", "", text)
    if bracketed := _BRACKETED.search(text):
        before = text[: bracketed.start()]
        if ";" in bracketed[1] or _is_latin(before) != _is_latin(bracketed[1]):
            text = f"{before};{bracketed[1]}"
    return [name.strip() for name in re.split(r";| [b-z]\) ", text)]


def _is_latin(text: str) -> bool:
    return bool(re.search("[A-Za-z]", text)) or not any(map(str.isalpha, text))


def _birth_date(entry: Element) -> str:
    note, year, start, end = (_text(entry, tag) for tag in ("NOTE", "YEAR", "FROM_YEAR", "TO_YEAR"))
    if year and re.fullmatch(r"(?i)(jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*\.?", note):
        year = f"{note} {year}"
    span = f"{start} to {end}" if start and end else (start and f"after {start}") or (end and f"before {end}")
    date = _without_zone(_text(entry, "DATE")) or year or span
    is_about = "approx" in f"{_text(entry, 'TYPE_OF_DATE')} {note}".lower()
    if not date and is_about and re.fullmatch(_DATE, note):
        date = note
    return f"circa {date}" if date and is_about else date or note


def _without_zone(date: str) -> str:
    return re.sub(r"(?<=^\d{4}-\d\d-\d\d)(Z|[+-]\d\d:\d\d)$", "", date)


def _text(element: Element, tag: str) -> str:
    """A child's text, without the line breaks and indents with which the file is laid out."""
    return " ".join(element.findtext(tag, "").split())


def _joined(element: Element, tags: Iterable[str], separator: str = ", ") -> str:
    return separator.join(text for tag in tags if (text := _text(element, tag)))
