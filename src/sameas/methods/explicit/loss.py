"""The share of matches that the blocking rules lose, judged from agreement patterns drawn from m."""

import numpy as np

from sameas.methods.explicit.binding import Binding
from sameas.model.patterns import DRAWS
from sameas.model.stated import Learned
from sameas.runtime.arrays import Bools, Longs
from sameas.runtime.codes import MISSING
from sameas.settings.conditions import Condition

MOST_LOST = 0.99  # keeps the ratio of lost to found matches finite


def share_lost(binding: Binding, learned: Learned) -> float | None:
    """The share of the matching pairs that no blocking rule lets through.

    None when m cannot tell: it describes only the blocked pairs, or a rule looks at something that is not compared.

    A condition that is not a level of its comparison counts as met by equal values only, which overstates the loss.
    """
    explicit, rules = binding.explicit, binding.explicit.rules("blocking")
    if not rules:
        return 0.0
    compared = {condition: binding.comparison_of(condition) for rule in rules for condition in rule}
    if explicit.u_from == "blocking" or None in compared.values():
        return None
    random = np.random.default_rng(explicit.seed)
    drawn: dict[str, Longs] = {}
    for name, level_set in binding.level_sets.items():
        m, filled = np.array(learned.terms[name].m), binding.filled_shares(level_set.values)
        both = random.random(DRAWS) < filled[0] * filled[-1]
        drawn[name] = np.where(both, random.choice(len(m), DRAWS, p=m / m.sum()), MISSING)

    def meets(condition: Condition) -> Bools:
        name = str(compared[condition])
        labels = ("exact", condition.label)
        return np.isin(drawn[name], [at for at, level in enumerate(learned.terms[name].levels) if level in labels])

    caught = np.any([np.all([meets(condition) for condition in rule], axis=0) for rule in rules], axis=0)
    return min(1 - float(np.mean(caught)), MOST_LOST)
