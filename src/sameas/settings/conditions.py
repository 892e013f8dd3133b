"""A condition on a pair of records: a level of a comparison, or one part of a rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from sameas.settings.checks import check_choice, check_number, check_type, check_whole, refuse

Key = Literal["exact", "soundex", "metaphone", "nysiis", "prefix", "suffix", "year", "month"]
Similarity = Literal["jaro", "jaro_winkler", "edit_similarity", "bigram", "trigram"]
Distance = Literal["levenshtein", "damerau_levenshtein"]
Gap = Literal["difference", "relative_difference", "days_apart", "months_apart", "years_apart"]
Precision = Literal["month_only", "year_only", "compatible"]

KEYS: tuple[str, ...] = get_args(Key)
_ARGUMENTS: dict[str, str | None] = {  # the one that each way of comparing needs
    **dict.fromkeys(KEYS),
    **dict.fromkeys(("prefix", "suffix"), "length"),
    **dict.fromkeys(get_args(Similarity), "at_least"),
    **dict.fromkeys((*get_args(Distance), *get_args(Gap)), "at_most"),
    **dict.fromkeys(get_args(Precision)),
}
_LONGEST, _WIDEST = 1000, 1e300  # far beyond any use; they keep the arithmetic finite


@dataclass(frozen=True, kw_only=True)
class Condition:
    """Two values are alike in one way. It never holds where a value is missing.

    >>> str(Condition(on="name.given", by="jaro_winkler", at_least=0.9))
    'name.given (jaro_winkler at least 0.9)'
    """

    on: str | None = None  # a field, a part of one, or a column; a level takes that of its comparison
    by: Key | Similarity | Distance | Gap | Precision = "exact"
    at_least: float | None = None
    at_most: float | None = None
    length: int | None = None

    def __post_init__(self) -> None:
        check_type("on", self.on, str, "the name of a field or a column, in quotes")
        check_choice("by", self.by, _ARGUMENTS)
        for name in ("at_least", "at_most", "length"):
            given, needed = getattr(self, name), name == _ARGUMENTS[self.by]
            if needed and given is None:
                raise refuse(name, given, f"stated for {self.by}", f'Write {{ by = "{self.by}", {name} = ... }}.')
            if given is not None and not needed:
                raise refuse(name, given, f"left out for {self.by}", "Remove it, or change `by`.")
        if self.at_least is not None:
            check_number("at_least", self.at_least, 0, 1)
        if self.at_most is not None:
            check_number("at_most", self.at_most, 0, _WIDEST)
        if self.length is not None:
            check_whole("length", self.length, 1, _LONGEST)

    @property
    def label(self) -> str:
        argument = _ARGUMENTS[self.by]
        return f"{self.by} {argument.replace('_', ' ')} {getattr(self, argument):g}" if argument else self.by

    def __str__(self) -> str:
        return str(self.on) if self.by == "exact" else f"{self.on} ({self.label})"


type Rule = tuple[Condition, ...]
type Rules = Sequence[Sequence[Condition | str]]
"""A pair passes if it meets every condition of any one rule. A bare name asks for equal values."""


def rule_name(rule: Rule) -> str:
    return " and ".join(map(str, rule))


def read_rules(setting: str, given: object) -> tuple[Rule, ...]:
    """Rules with every condition written out."""
    shape = 'a list of rules, each a list of conditions, such as [["surname", "town"], ["phone"]]'
    if not isinstance(given, list | tuple) or not all(isinstance(rule, list | tuple) and rule for rule in given):
        raise refuse(setting, given, shape, "Correct it.")
    rules = tuple(tuple(Condition(on=one) if isinstance(one, str) else one for one in rule) for rule in given)
    for rule in rules:
        for condition in rule:
            check_type(f"a condition of {setting}", condition, Condition, "a name or a condition", optional=False)
            if condition.on is None:
                raise refuse(f"`on` in {setting}", None, "stated", f"Say what is compared by {condition.by}.")
        if not any(condition.by in KEYS for condition in rule):
            allowed = f"a rule with at least one key ({', '.join(KEYS)}), or every pair would be tried"
            raise refuse(f"a rule of {setting}", rule_name(rule), allowed, "Add one.")
    return rules
