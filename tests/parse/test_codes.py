import iso3166
import polars as pl
import pytest

from sameas.parse.countries import country_codes
from sameas.parse.sexes import sex_codes
from sameas.parse.vocabulary import vocabulary


@pytest.mark.parametrize(
    ("values", "code"),
    [
        (["FI", "fin", "Finland", " FINLAND ", "246", "246.0", "Suomi", "Finnish", "Finl.", "Финляндия"], "FI"),
        (["Russia", "Russian Federation", "The Russian Federation", "Venäjä", "Russ"], "RU"),
        (["UK", "U.K.", "Great Britain", "United Kingdom", "Scotland", "British"], "GB"),
        (["USA", "U.S.A.", "United States", "États-Unis"], "US"),
        (["Korea, North", "DPRK", "Democratic People's Republic of Korea", "Korea (North)"], "KP"),
        (["Korea, South", "Republic of Korea", "Korea"], "KR"),
        (["Congo, Democratic Republic of the", "DR Congo", "Congo (Kinshasa)", "Congo, Dem. Rep."], "CD"),
        (["Congo", "Congo, Republic of the", "Congo-Brazzaville"], "CG"),
        (["Ger", "DEU", "Germ", "Deutschland", "Federal Republic of Germany"], "DE"),
        (["Iran (Islamic Republic of)", "Iran", "IRI"], "IR"),
        (["Bosnia & Herzegovina", "Bosnia-Herzegovina"], "BA"),
        (["Côte d’Ivoire", "Ivory Coast"], "CI"),
        (["China", "China, People's Republic of"], "CN"),
        (["Taiwan", "China, Republic of"], "TW"),
        (["Burma"], "MM"),
        (["Niger"], "NE"),
        (["4", "04", "004"], "AF"),
        (["NA", "Namibia"], "NA"),
        (["n/a", "N.A.", "NaN", "none", "unk", "", "0", "999", "XX", None, "Atlantis", "Republic"], None),
        (["Austr", "Mal", "Slov", "United", "Hol", "Bri", "Finland Sweden"], None),
    ],
)
def test_countries(values, code):
    assert country_codes(pl.Series(values)).to_list() == [code] * len(values)


@pytest.mark.parametrize("spelling", ["name", "alpha2", "alpha3", "numeric"])
def test_every_iso_spelling_is_known(spelling):
    values = pl.Series([getattr(country, spelling) for country in iso3166.countries])
    assert country_codes(values).to_list() == [country.alpha2 for country in iso3166.countries]


def test_no_listed_name_contradicts_iso():
    names = vocabulary("countries")
    assert set(names.values()) <= set(iso3166.countries_by_alpha2)
    assert dict(zip(names, country_codes(pl.Series(list(names))), strict=True)) == names


@pytest.mark.parametrize(
    ("men", "women", "neither"),
    [
        (["M", "male", "Mies", "männlich", "Homme", "муж."], ["f", "Female", "nainen", "Kvinna", "Ж"], ["?", None]),
        (["1", "1.0"], ["2", "2.0"], ["0", "9", "-1"]),
        ([], [], ["0", "1"]),
        (["M"], ["N"], ["X"]),
        (["M"], ["K"], []),
        (["H"], ["F"], []),
        (["H"], ["M"], []),
        (["M"], ["W"], ["D"]),
        (["M"], ["V"], ["O"]),
        (["V", "Varón"], ["M"], []),
        (["U"], ["D"], []),
        (["M"], ["F"], ["N", "U", "n/a"]),
        (["M"], [], []),
    ],
)
def test_sexes(men, women, neither):
    expected = ["m"] * len(men) + ["f"] * len(women) + [None] * len(neither)
    assert sex_codes(pl.Series(men + women + neither)).to_list() == expected
