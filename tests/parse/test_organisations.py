import random

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameas.names.normalising import in_latin
from sameas.names.organisations import split_by_rules, split_organisations, split_text
from sameas.parse.vocabulary import vocabulary

seeded = settings(derandomize=True, deadline=None, max_examples=30, database=None)


def split(*names):
    return split_organisations(pl.Series(names, dtype=pl.String)).rows()


@pytest.mark.parametrize(
    ("form", "names"),
    [
        ("ltd", "Vela Ltd|VELA LIMITED|Vela L.T.D.|Vela Co.,Ltd.|Vela (Pty) Ltd|Vela & Co. Ltd|The Vela Company Ltd"),
        ("ltd", "Vela Oy|Vela O.Y.|Osakeyhtiö Vela|Oy Vela Ab|Ab Vela Oy|Vela, O.Y. A.B.|Vela Oy Ltd|AB Vela|Vela A/S"),
        ("sole trader", "T:mi Vela|Tmi Vela|Vela T:MI|Toiminimi Vela"),
        ("llc", 'Vela d.o.o.|VELA DOO|Vela d. o. o.|OOO "Vela"|ООО «Вела»|Limited Liability Company Vela|Vela, L.L.C.'),
        ("llc", "Vela G.m.b.H.|Vela Sp. z o.o.|Vela S.à r.l.|Vela spol. s r.o.|Vela S. de R.L. de C.V.|SIA Vela"),
        ("housing", "Asunto-osakeyhtiö Vela|As Oy Vela|As. Oy Vela|Asunto Oy Vela|Asunto O.Y. Vela|Vela As.Oy"),
        ("ojsc", "Open Joint Stock Company Vela|OJSC Vela|Vela OAO|Open Joint-Stock Company 'Vela'"),
        ("jsc", "Vela, Sociedad Anónima|Vela S.A.|Vela S. A. de C. V.|Vela S.p.A.|Vela AG|AO Vela"),
        ("lp", "Vela Ky|Vela GmbH & Co. KG|Vela GmbH und Co KG|Vela L.P."),
        ("inc", "Vela, Inc.|Vela Corporation|Vela Inc., The"),
    ],
)
def test_spellings_of_a_legal_form_share_a_code(form, names):
    assert set(split(*names.split("|"))) == {("vela", form)}


@pytest.mark.parametrize(
    ("name", "words", "form"),
    [
        ("70315 Ltd", "70315", "ltd"),
        ("Limited", "limited", None),
        ("Limited Liability Company", "limited liability company", None),
        ("Oy Ab", "oy ab", None),
        ("SAS AB", "sas", "ltd"),
        ("The", "the", None),
        ("K-L-P Ltd", "klp", "ltd"),
        ("K.L.P.", "klp", None),
        ("K L P", "klp", None),
        ("K.L.P. S.A.", "klp", "jsc"),
        ("Vela J T:mi", "vela j", "sole trader"),
        ("A & B Cars", "ab cars", None),
        ("A and B Cars", "ab cars", None),
        ("AS Rakennus Oy", "as rakennus", "ltd"),
        ("Spa Hotel Vela", "spa hotel vela", None),
        ("Good As New", "good as new", None),
        ("Co Op Vela", "co op vela", None),
        ("Me Too", "me too", None),
        ("Y Srvcs", "y services", None),
        ("Vela Oy Turku", "vela turku", "ltd"),
        ("Kuljetus V. Roos", "kuljetus v roos", None),
        ("KOy Velantie 3", "kiinteisto velantie 3", "ltd"),
        ("n/a", None, None),
        ("--", None, None),
        (None, None, None),
    ],
)
def test_words_and_form(name, words, form):
    assert split(name) == [(words, form)]
    assert split("Oy Å.B.C. Ab", name, None)[1] == (words, form)


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("roos lind", "Roos & Lind|Roos+Lind|Roos and Lind|Roos ja Lind|Roos och Lind|Roos y Lind|The Roos &amp; Lind"),
        ("muller", "M&#252;ller|M&#xFC;ller|M&uuml;ller|M&UUML;LLER|M&amp;uuml;ller"),
        ("norvik services group international", "NORVIK SRVCS GRP INT'L|Norvik Svcs. Group Intl."),
        ("st olaf center", "Saint Olaf Centre|St. Olaf Ctr|S:t Olaf Center"),
        ("vela 4", "Vela IV|Vela 4 Ltd|Vela IV, L.P."),
        ("vela 5", "Vela V|Vela V Oy|Vela V S.A."),
    ],
)
def test_spellings_of_a_name_meet(words, names):
    assert {found for found, _ in split(*names.split("|"))} == {words}


def test_every_listed_form_is_found_where_it_may_stand():
    forms, places = vocabulary("legal_forms"), vocabulary("legal_form_places")
    assert places.keys() <= forms.keys()
    names = {f"{form} vela": code for form, code in forms.items() if places.get(form) != "last"}
    names |= {f"vela {form}": code for form, code in forms.items() if places.get(form) != "first"}
    assert dict(zip(names, split(*names), strict=True)) == {name: ("vela", code) for name, code in names.items()}


def test_the_short_cut_for_plain_names_agrees_with_the_full_rules():
    draw = random.Random(3)
    listed = [*vocabulary("legal_forms"), *vocabulary("organisation_words"), *"abjstvxy", "the"]
    pools = [listed, listed, ["oy", "ab", "ltd", "co", "j", "k"], ["vela", "roos", "7"], ["vela"]]
    names = [" ".join(draw.choice(draw.choice(pools)) for _ in range(draw.randint(1, 4))) for _ in range(20_000)]
    column = pl.Series(names)
    assert split(*names) == list(zip(*split_by_rules(column, split_text(column)), strict=True))


def test_free_text_keeps_every_word():
    values = pl.Series(["The Limited &amp; the Caf&eacute;, II", "R&D; &nosuch;", "N/A", None])
    assert split_text(values).to_list() == ["the limited the cafe ii", "r d nosuch", None, None]


PIECES = ["Vela", "7", "a", "B.", "Oy", "ab", "S.A.", "&", "and", "the", "Ltd", "co", "V", "grp", "T:mi", "Ö", "^", "$"]


@seeded
@given(st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=6).map(" ".join), max_size=8))
def test_only_a_placeholder_has_no_words_and_the_batch_changes_nothing(names):
    column = pl.Series(names, dtype=pl.String)
    result = split_organisations(column)
    assert result.schema == {"words": pl.String, "form": pl.String}
    assert result["words"].is_null().to_list() == split_text(column).is_null().to_list()
    assert in_latin(result["words"]).str.contains("^[a-z0-9]+( [a-z0-9]+)*$").all()
    assert result.rows() == [split(name)[0] for name in names]


@seeded
@given(
    st.lists(st.sampled_from(["Norvik", "Marine", "70315", "Häme", "Srvcs", "K.L.P."]), min_size=1, unique=True),
    st.sampled_from(["Oy", "Ltd.", "GmbH", "OOO", "Toiminimi", "Joint Stock Company"]),
    st.integers(0, 6),
)
def test_a_plain_form_may_stand_anywhere(words, form, place):
    bare, first, moved = split(*map(" ".join, (words, [form, *words], [*words[:place], form, *words[place:]])))
    assert moved == first
    assert (moved[0], None) == bare != moved
