"""One link and one deduplication of invented people, shared by the tests that only read them."""

import pytest
from population import Sample, one_table, people, two_tables

import sameas


@pytest.fixture(scope="session")
def two() -> Sample:
    return two_tables(people(1600, seed=1), shared=600, seed=2)


@pytest.fixture(scope="session")
def one() -> Sample:
    return one_table(people(1000, seed=3), seed=4)


@pytest.fixture(scope="session")
def linked(two):
    return sameas.link(*two.tables)


@pytest.fixture(scope="session")
def deduplicated(one):
    return sameas.dedupe(*one.tables)
