"""An explicit model tied to the records at hand."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from sameas.fields.field import Compared
from sameas.fields.plan import Plan
from sameas.fields.records import Records
from sameas.files.tables import Table
from sameas.methods.explicit.levels import ComparisonLevels
from sameas.methods.explicit.rules import RuleSet
from sameas.methods.explicit.subjects import Values, find_subjects, narrow_plan, read_values
from sameas.runtime.arrays import Ints
from sameas.settings.conditions import Condition, Rule
from sameas.settings.explicit import Explicit


class Binding:
    """Its comparisons and rules, ready to apply. `candidates` are the blocking rules, or else the match rules."""

    def __init__(self, explicit: Explicit, values: Mapping[str, Values], plan: Plan, records: Records) -> None:
        self.explicit, self.plan, self.records, self.pair_count = explicit, plan, records, records.all_row_pairs
        self._values = values
        self.level_sets = {
            name: ComparisonLevels(values[explicit.subject(name)], one.conditions)
            for name, one in explicit.comparisons.items()
        }
        self._setting = "match_rules" if explicit.match_rules else "blocking"
        self.candidates = RuleSet(self._setting, explicit.rules(self._setting) or [()], values, records)
        self.training = [RuleSet("training", [rule], values, records) for rule in explicit.rules("training")]
        self.prior_rules = RuleSet("prior_rules", explicit.rules("prior_rules"), values, records)

    def compare(self, left: Ints, right: Ints, names: Sequence[str] | None = None) -> Compared:
        """A row for each of the named comparisons, or for all of them."""
        level_sets = [self.level_sets[name] for name in (self.level_sets if names is None else names)]
        compared = Compared(*(np.empty((len(level_sets), len(left)), kind) for kind in (np.int8, np.int32)))
        for row, level_set in enumerate(level_sets):
            compared.levels[row], compared.values[row] = level_set.assign(left, right)
        return compared

    def untouched_by(self, rule: Rule) -> list[str]:
        """The comparisons that a rule does not look at. Only those can be learned within its blocks."""
        subjects = [self._values[str(condition.on)].subject for condition in rule]
        return [name for name, one in self.level_sets.items() if not any(map(one.values.subject.overlaps, subjects))]

    def check_sizes(self, *, training: bool) -> None:
        for rules in [self.candidates, *self.training, self.prior_rules] if training else [self.candidates]:
            rules.check_size(self.explicit.most_pairs)

    def count_pairs(self, *, training: bool) -> dict[str, Any]:
        """What the rules would cost, with no pair scored."""
        counts: dict[str, Any] = {"all_pairs": self.pair_count, self._setting: self.candidates.counts}
        if training and self.training:
            counts["training"] = {"rules": [rules.counts["rules"][0] for rules in self.training]}
        if training and self.explicit.prior_rules:
            counts["prior_rules"] = self.prior_rules.counts
        return counts

    def empty_subjects(self) -> Iterator[str]:
        """The names for which a table has no value at all."""
        return (name for name, values in self._values.items() if not all(self.filled_shares(values)))

    def filled_shares(self, values: Values) -> list[float]:
        """For each table, the share of its records that have a value."""
        tables = np.split(values.bags.sizes() > 0, self.records.sizes[:-1])
        return [float(filled.sum() / max(len(filled), 1)) for filled in tables]

    def comparison_of(self, condition: Condition) -> str | None:
        """The comparison that is on the same values as a rule's condition, if there is one."""
        return next(
            (name for name, one in self.level_sets.items() if one.values is self._values[str(condition.on)]), None
        )


def bind(
    explicit: Explicit,
    tables: Sequence[Table],
    plan: Plan,
    cleaning: Mapping[str, pl.DataFrame] | None = None,
    apart: Sequence[pl.Series] = (),
) -> Binding:
    """Clean the fields that the model looks at. `cleaning` and `apart` are as in `prepare`."""
    subjects = find_subjects(plan, explicit.subjects())
    plan = narrow_plan(plan, list(subjects.values()))
    records, values = read_values(tables, plan, list(subjects.values()), cleaning, apart)
    return Binding(explicit, {name: values[subject] for name, subject in subjects.items()}, plan, records)
