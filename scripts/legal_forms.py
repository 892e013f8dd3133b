"""Write the legal forms that GLEIF's ISO 20275 code list adds to the project's own, as data files of `parse`.

python scripts/legal_forms.py ELF_CODE_LIST.csv 2023-09-28
"""

import argparse
import re
import textwrap
from collections import defaultdict
from pathlib import Path

import polars as pl

from sameas.names.normalising import fold_names, in_latin
from sameas.names.organisations import before_legal_forms
from sameas.parse.vocabulary import DATA, read_rules

# A form is taken if its name has a word for a company or a partnership. One that also names a trade says what the
# company is, so that "Acme Insurance Company" is not "Acme".
COMPANY = re.compile(
    r"compan|corporation|partnership|soci[ea][td]|gesellschaft|vennootschap|spol[ek]|s[ae]lska[bp]|bolag|yhtio|uhing"
    r"|felag|bendr|sabiedr|tarsas|drus?[sz]tvo|druz|obs?h?chestvo|tovari|tovary|sirket|shoqeri|e?taire?ia|cong ty"
    r"|perseroan|syarikat|shrk|hui she|gong si|hoe sa|kaisha"
)
TRADE = re.compile(
    r"ban[ckq]|insur|assur|segur|assicur|versich|verzeker|forsi|forsa|vakuutus|ubezp|invest|invers|fund|fond|fon[ds]|credit"
    r"|kredit|financ|saving|loan|trust|mutu|pension|hospital|medic|health|educat|church|relig|cemetery|rail|water|ferry"
    r"|hous|immob|agri|farm|fish|holding|manage|gestion|develop|electric|tele|sport|services?\b|foreign|estrang|etrang"
    r"|national|business corp|industrial|local|project|other|autre|altr|otr[ao]|outr|municip|government|school|fire"
)
SHORTEST = 3  # letters of an abbreviation; shorter ones are more often states or initials
LONGEST = 8  # words
LEADING = 3  # words, from which a form is one wherever it stands
SOURCE = """# Made by scripts/legal_forms.py. Do not edit.
# Source: GLEIF, ISO 20275 Entity Legal Forms Code List of {edition}, under CC0 1.0.
"""


def cleaned(texts: list[str]) -> list[str]:
    text = pl.Series([re.sub(r"\(.*?\)", "", one) for one in texts], dtype=pl.String)
    return [one for one in before_legal_forms(text, in_latin(fold_names(text))).str.strip_chars("^$") if one]


def new_forms(listed: pl.DataFrame) -> dict[str, str]:
    """The code of each spelling. A form with a known spelling takes that one's code."""
    known = {form: code for code, forms in read_rules(DATA / "legal_forms.txt") for form in forms}
    found: dict[str, str] = {}
    for local, latin, *abbreviations in listed.select(pl.nth(5, 8, 9, 10).fill_null("")).unique().sort(pl.all()).rows():
        long, short = cleaned([local, latin]), cleaned(re.split("[;,]", ";".join(abbreviations)))
        if not short or not COMPANY.search(" ".join(long)) or TRADE.search(" ".join(long)):
            continue
        spellings = [*filter(is_long_form, long), *(one for one in short if is_short_form(one, long))]
        codes = [own[one] for own in (known, found) for one in (*long, *short) if one in own]
        for spelling in spellings:
            if spelling not in known and len(spelling.split()) <= LONGEST:
                found.setdefault(spelling, codes[0] if codes else short[0])
    return found


def is_long_form(text: str) -> bool:
    """In "Acme European Company", the word before the last may well be part of the name."""
    return len(text) > 12 and not re.fullmatch(r"\w+ (compan|corporation|association|partnership)\w*", text)


def is_short_form(text: str, long: list[str]) -> bool:
    """An abbreviation that could be a word is taken only as the initials of an English form."""
    initials = ["".join(word[0] for word in one.split()) for one in long if one.endswith(" company")]
    like_a_word = re.search("[aeiou].*[aeiou]|^[^aeiou]+[aeiou]([^aeiou]|ng)?$", text) and text not in initials
    return len(text) >= SHORTEST and text.isalpha() and not like_a_word


def write(name: str, meanings: dict[str, str], edition: str) -> None:
    by_meaning = defaultdict(list)
    for spelling, meaning in sorted(meanings.items()):
        by_meaning[meaning].append(spelling.replace(" ", "_"))
    lines = [
        f"{meaning}: {line.rstrip(',').replace('_', ' ')}\n"
        for meaning, spellings in sorted(by_meaning.items())
        for line in textwrap.wrap(", ".join(spellings), 110, break_long_words=False)
    ]
    Path(DATA, f"{name}.iso.txt").write_text(SOURCE.format(edition=edition) + "".join(lines), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("code_list", type=Path)
    parser.add_argument("edition")
    arguments = parser.parse_args()
    forms = new_forms(pl.read_csv(arguments.code_list, infer_schema=False))
    write("legal_forms", forms, arguments.edition)
    write("legal_form_places", {one: "last" for one in forms if len(one.split()) < LEADING}, arguments.edition)


if __name__ == "__main__":
    main()
