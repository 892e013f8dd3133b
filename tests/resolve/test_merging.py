"""The kernels that merge clusters, against slow twins that work on sets and dictionaries."""

from itertools import combinations
from math import inf, log2
from statistics import fmean

import numpy as np
import pytest

from sameas.resolve import merging
from sameas.resolve.merging import CERTAIN, OUTVOTED, UNSCORED, attachments, lowest_heights, make_graph, merge
from sameas.runtime.threads import using_threads

RECORDS, BONUS, CUT = 60, np.array([0.0, -1.0, 1.5, 3.0]), 0.5


def random_job(seed):
    """Log odds for pairs, mostly near each other and in no order, and each record's exclusive flags."""
    random = np.random.default_rng(seed)
    pairs = [(a, b) for a, b in combinations(range(RECORDS), 2) if random.random() < (0.6 if b - a < 6 else 0.01)]
    bits = random.normal(2, 14, len(pairs))
    bits[random.random(len(pairs)) < 0.02] = inf
    flags = random.choice([0, 1, 2], RECORDS, p=[0.8, 0.1, 0.1]).astype(np.uint8)
    return {pairs[at]: float(bits[at]) for at in random.permutation(len(pairs))}, flags


def bonus(size):
    return BONUS[min(size, len(BONUS) - 1)]


def power_mean(bits, power):
    return log2(fmean(2 ** (power * min(one, CERTAIN)) for one in bits)) / power


def slow_merge(scores, flags, power):
    """Each record's cluster, as a list of its members in the order of merging; and the log odds before each member."""
    cluster_of, heights = {record: [record] for record in range(RECORDS)}, {}
    for (a, b), strength in scores.items():
        small, large = sorted([cluster_of[a], cluster_of[b]], key=len)
        clash = any(flags[one] & flags[other] for one in small for other in large)
        if small is large or (strength < inf and clash) or (strength < CUT and len(small) > 1):
            continue
        across = [bits for pair, bits in scores.items() if set(pair) & set(small) and set(pair) & set(large)]
        mean = fmean(min(bits, CERTAIN) for bits in across)
        evidence = min(power_mean(across, power), mean + OUTVOTED) + (bonus(len(large)) if len(small) == 1 else 0)
        if strength == inf or evidence >= CUT:
            heights[small[0]] = inf if strength == inf else evidence
            cluster_of |= dict.fromkeys(merged := large + small, merged)
    return cluster_of, heights


def slow_chances(record, scores, cluster_of, power):
    """For a record that is taken out: its chance of belonging in each cluster, known by its first member."""
    met = {}
    for pair, bits in scores.items():
        if record in pair:
            met.setdefault(cluster_of[sum(pair) - record][0], []).append(bits)
    odds = {}
    for first, bits in met.items():
        others = [member for member in cluster_of[first] if member != record]
        unscored = [] if record in cluster_of[first] else [UNSCORED] * (len(others) - len(bits))
        odds[first] = 2 ** (power_mean(bits + unscored, power) + bonus(len(others)))
    return {first: own / (1 + sum(odds.values())) for first, own in odds.items()}


@pytest.fixture(params=[(seed, power) for seed in range(6) for power in (0.03, 0.3)], ids=str)
def merged(request):
    seed, power = request.param
    scores, flags = random_job(seed)
    (left, right), bits = np.array(list(scores), np.int32).T.copy(), np.array(list(scores.values()))
    graph = make_graph(RECORDS, left, right, bits, power)
    return scores, graph, merge(graph, left, right, bits, BONUS, flags, CUT), *slow_merge(scores, flags, power)


def test_the_clusters_are_those_of_merging_lists(merged):
    _, _, clusters, cluster_of, _ = merged
    assert clusters.roots.tolist() == [cluster_of[record][0] for record in range(RECORDS)]
    assert clusters.sizes[clusters.roots].tolist() == [len(cluster_of[record]) for record in range(RECORDS)]
    assert 2 < clusters.sizes.max() < RECORDS


def test_two_members_are_as_sure_as_the_weakest_merge_between_them(merged):
    _, _, clusters, cluster_of, heights = merged
    weakest = {
        (members[i], members[j]): min(heights[member] for member in members[i + 1 : j + 1])
        for members in cluster_of.values()
        for i, j in combinations(range(len(members)), 2)
    }
    left, right = np.array(list(weakest), np.int32).T.copy()
    assert lowest_heights(clusters, left, right) == pytest.approx(list(weakest.values()))
    assert lowest_heights(clusters, right, left) == pytest.approx(list(weakest.values()))


def test_a_record_belongs_in_each_cluster_by_its_share_of_the_odds(merged):
    scores, graph, clusters, cluster_of, _ = merged
    chances = [slow_chances(record, scores, cluster_of, graph.power) for record in range(RECORDS)]
    own, towards = attachments(graph, clusters, BONUS)
    assert own == pytest.approx([chances[record].get(cluster_of[record][0], 1) for record in range(RECORDS)])
    expected = [(chances[a][cluster_of[b][0]], chances[b][cluster_of[a][0]]) for a, b in scores]
    assert pytest.approx(np.array(expected)) == towards.T


def test_stretches_and_threads_change_no_cluster(monkeypatch):
    monkeypatch.setattr(merging, "STRETCH", 4)
    scores, flags = random_job(0)
    scores = {(a, b): bits for (a, b), bits in scores.items() if a // 10 == b // 10}
    (left, right), bits = np.array(list(scores), np.int32).T.copy(), np.array(list(scores.values()))
    with using_threads(3):
        clusters = merge(make_graph(RECORDS, left, right, bits, 0.3), left, right, bits, BONUS, flags, CUT)
    cluster_of, _ = slow_merge(scores, flags, 0.3)
    assert clusters.roots.tolist() == [cluster_of[record][0] for record in range(RECORDS)]
