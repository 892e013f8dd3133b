"""A progress bar for long work."""

import sys
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

lazy from tqdm import tqdm

PATIENCE = 2.0  # seconds before a bar is worth drawing
_STAGES = {
    "reading": 8,
    "cleaning": 22,
    "searching": 28,
    "fitting": 12,
    "scoring": 16,
    "resolving": 10,
    "tabulating": 4,
}  # per cent


class Progress:
    """A timer of a job's stages. If asked to, it shows a progress bar once the job turns out to be long."""

    def __init__(self, show: bool, stages: Mapping[str, int] = _STAGES) -> None:
        self._stages = stages
        self.seconds: dict[str, float] = {}
        self._show, self._lock = show, threading.Lock()
        self._started = self._since = time.perf_counter()
        self._stage, self._done = "", 0.0
        self._bar: Any = None

    def begin(self, stage: str) -> Callable[[float], None]:
        """Start a stage. Any thread may call the returned function with a further share of it that is done."""
        self._end_stage()
        self._stage, self._done = stage, sum(share for name, share in self._stages.items() if name in self.seconds)
        self._advance(0.0)
        return self._advance

    def close(self) -> None:
        self._end_stage()
        if self._bar is not None:
            self._bar.close()

    def _end_stage(self) -> None:
        now = time.perf_counter()
        if self._stage:
            self.seconds[self._stage] = round(now - self._since, 3)
        self._stage, self._since = "", now

    def _advance(self, share: float) -> None:
        with self._lock:
            self._done += share * self._stages[self._stage]
            if self._show and self._bar is None and time.perf_counter() - self._started > PATIENCE:
                self._bar = tqdm(
                    total=100, file=sys.stderr, leave=False, bar_format="{desc:12}{percentage:3.0f}% {bar}"
                )
            if self._bar is not None:
                self._bar.n = min(self._done, 100)
                self._bar.set_description_str(self._stage)
