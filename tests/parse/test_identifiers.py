"""Identifiers are read through what stands around them, and their check digits agree with python-stdnum's."""

from importlib import import_module
from random import Random

import polars as pl
import pytest

from sameas.parse.identifiers import SCHEMES, clean_identifiers, valid_schemes

SAME = [
    ("4781476-6", "FI47814766", "FI 4781 4766", "Y-tunnus: 4781476-6", "VAT FI47814766", "VAT no. 47814766"),
    ("9412713", "IMO 9412713", "IMO9412713", "imo no. 9412713", "Vessel Registration Identification IMO 9412713"),
    ("7713226814", "INN: 7713226814", "ИНН 7713226814", "Tax ID No. 7713226814 (Russia)"),
    ("556036-0793", "SE556036079301", "Org.nr 556036-0793"),
    ("404 833 048", "FR 83 404833048", "SIREN 404833048"),
    ("0403.170.701", "BE 0403 170 701", "403170701"),
    ("AB 123456", "ab123456", "Passport AB123456", "Passport no: AB 123456"),
    ("ID-1234567", "ID1234567", "1234567"),
    ("CO-1234567", "CO1234567"),
    ("RSSMRA 85T10 A562S", "RSSMRA85T10A562S"),
    ("DEUTDEFF", "DEUTDEFFXXX", "SWIFT/BIC DEUTDEFF", "BIC: deut de ff"),
    ("XXX-XX-0234", "***-**-0234", "••••0234", "xxxxx0234"),
]
DIFFERENT = [
    ("NORTH-10001", "SOUTH-10001"),
    ("Berlin HRB 12345", "Hamburg HRB 12345"),
    ("AB 123456", "AC 123456"),
    ("ALPHA 12", "OMEGA 12"),
    ("DEUTDEFF500", "DEUTDEFF"),
    ("X1234", "1234"),
]
NAMES, NO_ORACLE = [scheme.name for scheme in SCHEMES], "IMO company number"
# How the numbers of a scheme begin, how many random digits follow, and who else checks them.
ORACLES = {
    "LEI": ("5067AB", 14, "lei"),
    "IBAN": ("GB82WEST", 14, "iban"),
    "IMO number": ("9", 6, "imo"),
    "Finnish business id": ("", 8, "fi.ytunnus"),
    "Danish CVR number": ("2", 7, "dk.cvr"),
    "Norwegian organisation number": ("9", 8, "no.orgnr"),
    "Dutch BSN or RSIN": ("1", 8, "nl.bsn"),
    "Polish NIP": ("8", 9, "pl.nip"),
    "Polish PESEL": ("440514", 5, "pl.pesel"),
    "Norwegian birth number": ("1510869508", 1, "no.fodselsnummer"),
    "Russian INN": ("77", 8, "ru.inn"),
    "Russian personal INN": ("12345678904", 1, "ru.inn"),
    "Brazilian CPF": ("3905334470", 1, "br.cpf"),
    "Brazilian CNPJ": ("1672723000019", 1, "br.cnpj"),
    "French SIREN or Canadian number": ("4", 8, "fr.siren"),
    "Swedish organisation or personal number": ("55", 8, "se.orgnr"),
    "Italian VAT number": ("1743110015", 1, "it.iva"),
    "South African identity number": ("75033050440", 2, "luhn"),
}


@pytest.mark.parametrize("spellings", SAME, ids=lambda spellings: spellings[0])
def test_spellings_of_one_identifier_are_one_code(spellings):
    codes = clean_identifiers(pl.Series(spellings))
    assert (codes.n_unique(), codes.null_count()) == (1, 0), codes.to_list()


@pytest.mark.parametrize("pair", DIFFERENT)
def test_letters_that_tell_identifiers_apart_are_kept(pair):
    assert clean_identifiers(pl.Series(pair)).n_unique() == 2


def test_an_imo_company_number_has_a_check_of_its_own():
    numbers = pl.Series([f"204199{digit}" for digit in range(10)])
    assert numbers.filter(valid_schemes(numbers) >> NAMES.index(NO_ORACLE) & 1 > 0).to_list() == ["2041999"]


@pytest.mark.parametrize("name", [name for name in NAMES if name != NO_ORACLE])
def test_check_digits_agree_with_another_implementation(name):
    (start, digits, oracle), position = ORACLES[name], NAMES.index(name)
    random = Random(position)
    numbers = [f"{start}{random.randrange(10**digits):0{digits}}" for _ in range(600)]
    numbers = [number for number in numbers if not number.startswith("00")]
    expected = list(map(import_module(f"stdnum.{oracle}").is_valid, numbers))
    assert 0 < sum(expected) < len(expected)
    assert (valid_schemes(clean_identifiers(pl.Series(numbers))) >> position & 1).tolist() == expected
