"""Seeded tables of invented people and companies, of any size. Nothing in the product was tuned on them."""

import numpy as np
import polars as pl

_ONSETS = np.array("b br c ch d f g gr h j k kr l m n p r s sh st t tr v w z".split())  # noqa: SIM905
_RIMES = np.array("a al an ar e el en er es i il in is o ol on or os u un ur ey ia".split())  # noqa: SIM905
_TRADES = ["Trading", "Holding", "Logistics", "Consulting", "Foods", "Systems", "Marine", "Metals", "Design", "Energy"]
_FORMS = ["Ltd", "Limited", "Oy", "AB", "GmbH", "S.A.", "LLC", ""]
HOUSEHOLD = 2.4  # people
TYPOS, GAPS = 0.06, 0.05  # of each text of a retold row


class Maker:
    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)

    def people(self, count: int) -> pl.DataFrame:
        """One row a person, with their `entity`."""
        homes = int(count / HOUSEHOLD) + 1
        town = self._skewed(max(homes // 400, 5), homes)
        households = pl.DataFrame(
            {
                "last_name": self.words(max(count // 12, 300), homes),
                "street": self._numbers(1, 200, homes) + " " + self.words(max(count // 100, 50), homes) + " Road",
                "postcode": (pl.Series(town) * 7 + 10_000).cast(pl.String) + self._numbers(0, 10, homes),
                "town": self._vocabulary(int(town.max()) + 1).gather(town),
            }
        )[self.random.integers(0, homes, count)]
        born = np.datetime64("1935-01-01") + self.random.integers(0, 26_000, count)
        return households.with_columns(
            entity=np.arange(count),
            first_name=self.words(1500, count),
            dob=pl.Series(born).cast(pl.String),
            sex=pl.Series(["F", "M"]).gather(self.random.integers(0, 2, count)),
            phone="07" + self._numbers(10**8, 10**9, count),
        )

    def companies(self, count: int) -> pl.DataFrame:
        words = [self.words(max(count, 2000), count, skew=1.3), self.words(5000, count)]
        trade, form = (pl.Series(own).gather(self.random.integers(0, len(own), count)) for own in (_TRADES, _FORMS))
        name = (words[0] + " " + words[1] + " " + trade + " " + form).str.strip_chars()
        return pl.DataFrame({"entity": np.arange(count), "company_name": name, "city": self.words(300, count)})

    def retell(self, table: pl.DataFrame, count: int, prefix: str) -> pl.DataFrame:
        """So many rows drawn with replacement, with typos, gaps and new ids."""
        rows = table[self.random.integers(0, table.height, count)]
        texts = [column for column in rows if column.dtype == pl.String]
        return with_ids(rows.with_columns(self._spoil(column) for column in texts), prefix)

    def words(self, variety: int, count: int, skew: float = 3.0) -> pl.Series:
        return self._vocabulary(variety).gather(self._skewed(variety, count, skew))

    def _spoil(self, column: pl.Series) -> pl.Series:
        draws, at = pl.Series(self.random.random(len(column))), pl.Series(self.random.integers(1, 5, len(column)))
        text = pl.lit(column)
        dropped = text if column.name in ("dob", "sex") else text.str.head(at) + text.str.slice(at + 1)
        whole = (draws < 1 - GAPS) | ("name" in column.name)
        return pl.select(pl.when(draws < TYPOS).then(dropped).when(whole).then(text).alias(column.name)).to_series()

    def _vocabulary(self, size: int) -> pl.Series:
        first, second, third = (
            pl.Series(np.char.add(self.random.choice(_ONSETS, size), self.random.choice(_RIMES, size)))
            for _ in range(3)
        )
        return (first + second + third.set(pl.Series(self.random.random(size) < 0.4), "")).str.to_titlecase()

    def _skewed(self, variety: int, count: int, skew: float = 3.0) -> np.ndarray:
        return (variety * self.random.random(count) ** skew).astype(np.int64)

    def _numbers(self, low: int, high: int, count: int) -> pl.Series:
        return pl.Series(self.random.integers(low, high, count)).cast(pl.String)


def with_ids(table: pl.DataFrame, prefix: str) -> pl.DataFrame:
    return table.select(pl.format(prefix + "{}", pl.int_range(pl.len())).alias("id"), pl.all().exclude("id"))
