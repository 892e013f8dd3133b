"""Table 4 of Herzog, Scheuren and Winkler, "Record linkage" (2010).

None stands for a printed value that the standard definition does not give, and rows with only such values are left
out. docs/comparators.md lists them all.
"""

import pytest

from sameas import strings

COMPARATORS = (strings.jaro, strings.jaro_winkler, strings.bigram, strings.edit_similarity)
TABLE_4 = [
    ("SHACKLEFORD", "SHACKELFORD", 0.970, 0.982, None, 0.818),
    ("NICHLESON", "NICHULSON", 0.926, 0.956, None, None),
    ("MASSEY", "MASSIE", 0.889, 0.933, 0.600, 0.667),
    ("ABROMS", "ABRAMS", 0.889, 0.922, 0.600, 0.833),
    ("ITMAN", "SMITH", 0.467, 0.467, None, 0.000),
    ("JERALDINE", "GERALDINE", 0.926, 0.926, 0.875, 0.889),
    ("MARHTA", "MARTHA", 0.944, 0.961, 0.400, 0.667),
    ("MICHELLE", "MICHAEL", None, None, None, 0.625),
    ("JULIES", "JULIUS", 0.889, 0.933, None, 0.833),
    ("TANYA", "TONYA", 0.867, 0.880, 0.500, 0.800),
    ("JON", "JOHN", None, None, None, 0.750),
    ("JON", "JAN", 0.778, 0.800, 0.000, 0.667),
]
CASES = [
    (comparator, a, b, printed)
    for a, b, *values in TABLE_4
    for comparator, printed in zip(COMPARATORS, values, strict=True)
    if printed is not None
]


@pytest.mark.parametrize(("comparator", "a", "b", "printed"), CASES)
def test_published_value(comparator, a, b, printed):
    assert round(comparator(a, b), 3) == printed
