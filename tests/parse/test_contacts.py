import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameas.parse.contacts import clean_addresses, clean_emails, clean_phones, clean_postcodes
from sameas.parse.identifiers import clean_identifiers

seeded = settings(derandomize=True, deadline=None, max_examples=25, database=None)

# The spellings in a group are one value, and no two groups are.
GROUPS = {
    clean_addresses: [
        ["12 North Main Street, Apt. 4", "12 N Main St #4", "12 n. main st., unit no. 4"],
        ["12 South Main Street, Apt. 4"],
        ["5 West 22nd Street", "5 W 22 St"],
        ["1 First Avenue North East", "1 1st Ave N.E.", "1 1ST AV NE"],
        ["P.O. Box 7", "PO Box 7", "Post Office Box 7", "PL 7", "Postfach 7", "Box 7", "B.P. 7"],
        ["1 Alder Pl 7", "1 Alder Place, Apt 7"],
        ["See Strasse 4", "Seestraße 4"],
        ["Hauptstraße 5a", "Hauptstr. 5 A", "Haupt-Strasse 5a"],
        ["Storgatan 3, lgh 1101", "Storg. 3 1101"],
        ["Mannerheimintie 12 A 4", "Mannerheimint. 12A4", "Mannerheimintie 12 A as. 4"],
        ["8 Boulevard Saint-Michel", "8 bd St Michel"],
        ["Flat"],
        ["str" * 2000],
    ],
    clean_postcodes: [
        ["00100", "100", "100.0", "FI-00100"],
        ["02134", "2134", "02134-1234", "021341234"],
        ["SW1A 1AA", "sw1a1aa"],
        ["114 55", "SE-114 55"],
        ["1000"],
        ["12345"],
    ],
    clean_phones: [
        ["+358 40 123 4567", "040-1234567", "00358401234567", "358401234567", "401234567.0", "+358 (0)40 1234567"],
        ["+1 (555) 123-4567", "555-123-4567", "1.555.123.4567", "555 123 4567 x89", "Tel: 5551234567, ext. 8"],
        ["+45 32 12 34 56", "32123456", "٣٢١٢٣٤٥٦"],
        ["+358 9 123 456", "(09) 123456"],
        ["+44 20 7946 0958", "020 7946 0958"],
        ["ask reception"],
    ],
    clean_emails: [
        ["p.roos@example.org", " P.Roos@Example.ORG ", "mailto:p.roos@example.org", "Paul <p.roos@example.org>"],
        ["proos@example.org", "<MAILTO:proos@example.org>", "proos @ example.org;"],
        ["p.roos.example.org"],
        ["null@example.org"],
        ["nonesuch@example.org"],
        ["søren@example.org"],
    ],
    clean_identifiers: [
        ["004711", "4711", "4711.0", "47-11", " 47 11 "],
        ["47110"],
        ["AB-12 345", "ab12345", "ＡＢ１２３４５"],
        ["120375-123X", "120375123x"],
        ["111111"],
    ],
}
PLACEHOLDERS = {
    clean_addresses: ["No fixed abode", "See also Vela Trading 2", "Same as above", "Siehe oben"],
    clean_postcodes: ["00000", "99999", "0", "00000-0000"],
    clean_phones: ["999-999-9999", "123456789", "(123) 456-7890", "+1 111 111 1111", "+358 000 000 000", "0"],
    clean_emails: ["none@none.x", "noemail@example.org", "No.Email@example.org", "na@na.com", "@"],
    clean_identifiers: ["999-99-9999", "123456789", "0123456789", "111111111", "0", "0.0"],
}


@pytest.mark.parametrize("clean", GROUPS)
def test_spellings_of_one_value_meet_and_others_do_not(clean):
    cleaned = [set(clean(pl.Series(group))) for group in GROUPS[clean]]
    assert [group for group in cleaned if len(group) > 1 or not all(group)] == []
    assert len(set.union(*cleaned)) == len(cleaned)


@pytest.mark.parametrize("clean", PLACEHOLDERS)
def test_placeholders_are_null(clean):
    values = [None, "", " ", "-", "n/a", "NULL", "Unknown", "000000000", "xxx", *PLACEHOLDERS[clean]]
    assert clean(pl.Series(values)).to_list() == [None] * len(values)


@pytest.mark.parametrize("clean", GROUPS)
@seeded
@given(st.lists(st.none() | st.text() | st.text("019 +-.@<>xn/a#ä"), max_size=4))
def test_a_value_is_never_emptied_or_swayed_by_its_neighbours(clean, values):
    together = clean(pl.Series(values, dtype=pl.String)).to_list()
    assert "" not in together
    assert together == [clean(pl.Series([value], dtype=pl.String)).item() for value in values]
