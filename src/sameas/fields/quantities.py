"""Fields that are compared by nearness: numbers and amounts, and positions on the Earth."""

from abc import abstractmethod
from collections.abc import Mapping
from itertools import pairwise
from typing import ClassVar

import numpy as np
import polars as pl

from sameas.fields.cells import Cells
from sameas.fields.field import CLEANING, Cleaned, Compared, Comparison, Field, Keys, Level, Scale, Scope, Signature
from sameas.fields.masks import MASK_BITS
from sameas.fields.plan import FieldPlan
from sameas.parse.numbers import parse_amounts
from sameas.runtime.arrays import Floats, Ints, Longs
from sameas.runtime.codes import MISSING, encode, look_up, scramble

EARTH_RADIUS = 6371.0  # kilometres
EXACT = 0.4  # the built-in m of equal values


class Steps:
    """The levels of a distance. Each step is a name with its greatest distance and its built-in u.

    `far` is the built-in m beyond the last step. The steps share what that and equal values leave.
    """

    def __init__(self, steps: Mapping[str, tuple[float, float]], far: float) -> None:
        self.limits = np.array([0.0, *(limit for limit, _ in steps.values())])
        near = [
            Level(name, (1 - EXACT - far) / len(steps), steps[name][1], below=closer)
            for closer, name in pairwise(["exact", *steps])
        ]
        different = Level("different", far, 0.6, below=near[-1].name)
        levels = [Level("exact", EXACT, 1e-4, 1.0, agrees=True), *near, different]
        self.scale = Scale({level: [position] for position, level in enumerate(levels)})


class _Quantity(Field):
    """The dictionary holds each value's coordinates as text. Of several values in a record, one is compared."""

    steps: ClassVar[Steps]
    scope: ClassVar[Scope]
    zooms: ClassVar[tuple[int, ...]] = ()  # how many times finer each grid of blocking keys is

    @staticmethod
    @abstractmethod
    def distances(a: Floats, b: Floats) -> Floats:
        """Both have shape (coordinates, pairs)."""

    @staticmethod
    @abstractmethod
    def cells(points: Floats, shift: float) -> Longs:
        """The cell of a grid that each point lies in, when the grid is moved by this share of a cell."""

    def __init__(self, plan: FieldPlan, cleaned: Cleaned, saved: pl.DataFrame | None) -> None:
        self.plan, self.cleaning, self._values = plan, cleaned.cleaning, cleaned.bags.firsts()
        parts = cleaned.dictionary.str.split(" ").list.eval(pl.element().cast(pl.Float64)).list
        points = np.array([parts.first().to_numpy(), parts.last().to_numpy()])
        self._points = np.pad(points, ((0, 0), (0, 1)))  # the last is read for MISSING
        grids = [self.cells(points, shift) for shift in (0.0, 0.5)]  # near points share a cell in one of them
        self._blocks = [self.cells(points * zoom, shift) for zoom in self.zooms for shift in (0.0, 0.5)]
        bits = [np.uint64(1) << scramble(grid) % np.uint64(MASK_BITS) for grid in grids]
        own = np.uint64(1) << cleaned.dictionary.hash().to_numpy() % np.uint64(MASK_BITS)
        signature = Signature(look_up(bits[0] | bits[1] | own, self._values, 0).__getitem__, 0.3)
        held = cleaned.dictionary, self._values, cleaned.bags
        self.comparisons = (Comparison(plan.name, plan.kind, self.scope, self.steps.scale, *held, 1000, signature),)

    def keys(self) -> list[Keys]:
        records = np.arange(len(self._values), dtype=np.int32)
        keys = [Keys(records, self._values, 0, (self.comparisons[0].dictionary, self._values))]
        for grid in self._blocks:
            codes, names = encode(pl.Series(grid).cast(pl.String))
            cells = look_up(codes, self._values)
            keys.append(Keys(records, cells, 0, (names, cells)))
        return keys

    def compare(self, left: Ints, right: Ints, into: Compared) -> None:
        a, b = self._values[left], self._values[right]
        levels = np.searchsorted(self.steps.limits, self.distances(self._points[:, a], self._points[:, b]))
        into.values[0] = np.minimum(a, b)
        into.levels[0] = np.where(into.values[0] == MISSING, MISSING, levels)


class Number(_Quantity):
    """The distance is the difference as a share of the larger value, so the unit does not matter."""

    scope = "person"
    steps = Steps(
        {f"within {100 * share:g}%": (share, share / 2) for share in (1e-4, 6e-4, 2e-3, 6e-3, 0.02, 0.06, 0.2, 0.5)},
        0.1,
    )
    CELL = 0.5  # of the natural logarithm

    @classmethod
    def clean(cls, plan: FieldPlan, cells: Cells, saved: pl.DataFrame | None) -> Cleaned:
        strands = list(cells.strands(plan))
        numbers = [(parse_amounts(strand.texts) + 0.0).cast(pl.String) for strand in strands]
        unread = [strand.unread(own.is_null().to_numpy()) for strand, own in zip(strands, numbers, strict=True)]
        return Cleaned(*cells.bag(strands, numbers), pl.concat(unread), CLEANING.to_frame())

    @staticmethod
    def distances(a: Floats, b: Floats) -> Floats:
        larger = np.maximum(np.abs(a[0]), np.abs(b[0])).clip(np.finfo(np.float64).tiny)
        shares: Floats = np.abs(a[0] / larger - b[0] / larger)
        return shares

    @staticmethod
    def cells(points: Floats, shift: float) -> Longs:
        cells: Longs = np.floor(np.log(np.abs(points[0]).clip(1e-9)) / Number.CELL + shift).astype(np.int64)
        return 2 * cells + bool(shift)


class Position(_Quantity):
    """A latitude and a longitude in degrees. The distance is that along the surface, in kilometres."""

    scope, zooms = "location", (1, 20)
    steps = Steps(
        {f"within {km:g} km": (km, (km / 1000) ** 1.2) for km in (0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300)}, 0.02
    )
    CELL = 0.2  # degrees, or about 20 km

    @classmethod
    def clean(cls, plan: FieldPlan, cells: Cells, saved: pl.DataFrame | None) -> Cleaned:
        strands, points = [], []
        for table, columns in enumerate(plan.columns):
            texts = [cells.text(table, column).fill_null("") for column in sorted(columns, key=lambda one: one.role)]
            strands.append(strand := cells.strand(table, columns[0], (texts[0] + "|" + texts[-1]).replace("|", None)))
            degrees = strand.texts.str.replace_all(",", ".", literal=True).str.split("|")  # they have no thousands
            north, east = (parse_amounts(degrees.list.get(at)) for at in (0, -1))
            real = (north.abs() <= 90) & (east.abs() <= 360) & ((north != 0) | (east != 0))  # 0, 0 means "not known"
            points.append((north.cast(pl.String) + " " + east.cast(pl.String)).set(~real.fill_null(False), None))
        unread = [strand.unread(own.is_null().to_numpy()) for strand, own in zip(strands, points, strict=True)]
        return Cleaned(*cells.bag(strands, points), pl.concat(unread), CLEANING.to_frame())

    @staticmethod
    def distances(a: Floats, b: Floats) -> Floats:
        north, east = np.sin(np.radians(a - b) / 2) ** 2
        haversine = north + np.cos(np.radians(a[0])) * np.cos(np.radians(b[0])) * east
        kilometres: Floats = 2 * EARTH_RADIUS * np.arcsin(np.sqrt(haversine.clip(0, 1)))
        return kilometres

    @staticmethod
    def cells(points: Floats, shift: float) -> Longs:
        north, east = np.floor(points % 360 / Position.CELL + shift).astype(np.int64)
        cells: Longs = 2 * (north << 16 | east) + bool(shift)
        return cells
