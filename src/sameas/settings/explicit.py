"""A Fellegi-Sunter model, or a set of matching rules, that the user states in place of the inferred model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, cast, get_args

from sameas.errors import InputError
from sameas.settings.checks import check_choice, check_number, check_type, check_whole, refuse
from sameas.settings.conditions import Condition, Distance, Rule, Rules, Similarity, read_rules
from sameas.settings.embedding import MOST_SEED

USource = Literal["sample", "training", "blocking"]
type Shares = float | Sequence[float]
"""One for each level and a last for all other pairs or, with a single level, only that level's."""

MOST_LEVELS = 15  # with the level of all other pairs, that fills the room that the weight formula has
RULE_SETTINGS = ("blocking", "training", "prior_rules", "match_rules")
SHARE_SETTINGS = ("m", "u", "start_m", "start_u", "start_housemates")
_MOST_PAIRS, _MOST_ITERATIONS = 1 << 56, 10**6
_MET_BY_EQUALS = ("prefix", "suffix", "compatible", *get_args(Similarity), *get_args(Distance))


@dataclass(frozen=True, kw_only=True)
class Compare:
    """One term of the match weight. A pair falls in the first level that it meets, or else in a last one."""

    on: str | None = None  # a field, a part of one, or a column; None: the comparison's own name
    levels: Sequence[Condition | str] = ("exact",)
    m: Shares | None = None
    u: Shares | None = None
    start_m: Shares | None = None
    start_u: Shares | None = None
    start_housemates: Shares | None = None
    household: bool = False  # housemates agree on it; any such comparison asks for three classes
    frequency: bool = False  # exact agreement on a rare value weighs more
    frequency_table: str | None = None  # a file to take the frequencies from; it switches `frequency` on

    def __post_init__(self) -> None:
        check_type("on", self.on, str, "the name of a field or a column, in quotes")
        check_type("frequency_table", self.frequency_table, str, "a path, in quotes")
        for name in ("household", "frequency"):
            check_type(name, getattr(self, name), bool, "true or false", optional=False)
        self._read_levels()
        for name in SHARE_SETTINGS:
            if getattr(self, name) is not None:
                self._read_shares(name)
        for name in ("m", "u"):
            if getattr(self, name) is not None and (start := getattr(self, f"start_{name}")) is not None:
                raise refuse(f"start_{name}", start, f"left out when {name} is fixed", "State only one.")
        if self.weighs_frequency and self.conditions[0].by != "exact":
            raise refuse("the first level", self.conditions[0].label, "exact for frequency weights", "Add that level.")

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return cast(tuple[Condition, ...], self.levels)

    @property
    def weighs_frequency(self) -> bool:
        return self.frequency or self.frequency_table is not None

    def _read_levels(self) -> None:
        if not isinstance(self.levels, list | tuple) or not 1 <= len(self.levels) <= MOST_LEVELS:
            raise refuse("levels", self.levels, f"a list of 1 to {MOST_LEVELS} conditions", "Correct it.")
        levels = tuple(Condition(by=cast(Any, one)) if isinstance(one, str) else one for one in self.levels)
        for position, level in enumerate(levels):
            check_type("a level", level, Condition, 'a condition, such as "exact"', optional=False)
            if level.on is not None:
                raise refuse("`on` of a level", level.on, "left out", "State it for the whole comparison.")
            for earlier in levels[:position]:
                if _covers(earlier, level):
                    raise InputError(
                        f"the level {level.label!r} can never be reached after {earlier.label!r}. "
                        "List the levels from the closest down, each once."
                    )
        object.__setattr__(self, "levels", levels)

    def _read_shares(self, name: str) -> None:
        given, size = getattr(self, name), len(self.levels) + 1
        if isinstance(given, list | tuple) and len(given) == size:
            object.__setattr__(self, name, shares := tuple(given))
        elif size == 2 and not isinstance(given, list | tuple):
            shares = (given,)
        else:
            raise refuse(name, given, f"{size} probabilities: one a level, and a last for other pairs", "Correct it.")
        for share in shares:
            check_number(name, share, 0, 1)


def _covers(earlier: Condition, later: Condition) -> bool:
    """Whether every pair that meets the later condition is sure to meet the earlier one."""
    if earlier.by != later.by:
        return later.by == "exact" and earlier.by in _MET_BY_EQUALS
    return (
        (earlier.at_least or 0) <= (later.at_least or 0)
        and (earlier.at_most or 0) >= (later.at_most or 0)
        and (earlier.length or 0) <= (later.length or 0)
    )


@dataclass(frozen=True, kw_only=True)
class Explicit:
    """Either `comparisons` with `blocking`, or `match_rules` alone.

    >>> Explicit(comparisons={"surname": Compare(levels=["exact", "soundex"])}, blocking=[["town"]]).subjects()
    ['surname', 'town']
    """

    comparisons: Mapping[str, Compare] = field(default_factory=dict)
    blocking: Rules = ()  # the pairs that are scored; none: every pair
    training: Rules = ()  # EM runs within each, on the comparisons that the rule does not look at
    match_rules: Rules = ()  # the pairs that pass are the matches, with no model
    prior: float | None = None  # the share of all pairs that match
    prior_rules: Rules = ()  # rules that pass next to no false match
    prior_recall: float | None = None  # the share of the true matches that they find
    hold_prior: bool = False  # in training, each rule's pairs hold as many matches as the prior allows in all
    iterations: int | None = None  # the most rounds of each EM; None: as many as the estimators allow
    u_from: USource = "sample"
    sample_pairs: int = 1_000_000  # shows a u of 1 in 10,000 to within about a tenth
    seed: int = 0
    pairwise: bool = False  # each pair is judged alone, with no competition and no evidence from clusters
    most_pairs: int = 100_000_000  # of any one rule; about half a minute's work for a core

    def __post_init__(self) -> None:
        check_type("comparisons", self.comparisons, Mapping, "a mapping from names to comparisons", optional=False)
        for name, comparison in self.comparisons.items():
            check_type("a key of comparisons", name, str, "a name", optional=False)
            check_type(f"the comparison {name!r}", comparison, Compare, "a Compare", optional=False)
            if name in ("count", "label"):
                raise refuse("the name of a comparison", name, "another word", f'Rename it, and state on = "{name}".')
        for name in RULE_SETTINGS:
            object.__setattr__(self, name, read_rules(name, getattr(self, name)))
        check_choice("u_from", self.u_from, get_args(USource))
        check_whole("sample_pairs", self.sample_pairs, 1, _MOST_PAIRS)
        check_whole("most_pairs", self.most_pairs, 1, _MOST_PAIRS)
        check_whole("seed", self.seed, 0, MOST_SEED)
        if self.iterations is not None:
            check_whole("iterations", self.iterations, 1, _MOST_ITERATIONS)
        for name in ("pairwise", "hold_prior"):
            check_type(name, getattr(self, name), bool, "true or false", optional=False)
        for name in ("prior", "prior_recall"):
            if (share := getattr(self, name)) is not None:
                check_number(name, share, 0, 1)
                if share == 0 or (name, share) == ("prior", 1):
                    raise refuse(name, share, f"other than {share:g}", "Correct it.")
        if not self.comparisons and not self.match_rules:
            raise InputError("there are neither comparisons nor match_rules. State one of the two.")
        if bool(self.prior_rules) != (self.prior_recall is not None):
            raise InputError("prior_rules and prior_recall go together. State both, or neither.")
        if self.prior_rules and self.prior is not None:
            raise refuse("prior", self.prior, "left out when prior_rules are stated", "State only one.")
        if self.u_from == "training" and not self.training:
            raise refuse("u_from", self.u_from, "another source when there are no training rules", "Add some.")

    def rules(self, setting: str) -> tuple[Rule, ...]:
        """One of RULE_SETTINGS, with every condition written out."""
        return cast(tuple[Rule, ...], getattr(self, setting))

    def subject(self, comparison: str) -> str:
        return self.comparisons[comparison].on or comparison

    def subjects(self) -> list[str]:
        """Everything that a comparison or a rule is `on`, each once."""
        in_rules = [str(one.on) for setting in RULE_SETTINGS for rule in self.rules(setting) for one in rule]
        return list(dict.fromkeys([*map(self.subject, self.comparisons), *in_rules]))

    def with_tables_in(self, folder: Path) -> Explicit:
        """The same, with the path of each frequency table taken from this folder."""
        moved = {
            name: replace(one, frequency_table=str(folder / one.frequency_table))
            for name, one in self.comparisons.items()
            if one.frequency_table is not None
        }
        return replace(self, comparisons={**self.comparisons, **moved})


def changed(options: Explicit | Compare | Condition) -> dict[str, Any]:
    """The settings that differ from their defaults."""
    defaults = vars(Compare()) if isinstance(options, Compare) else {one.name: one.default for one in fields(options)}
    return {name: value for name, value in vars(options).items() if value != defaults[name] and value != {}}
