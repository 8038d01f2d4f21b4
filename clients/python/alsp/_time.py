"""Simulation time: whole nanoseconds, which a float cannot always hold."""

import functools
import math
from decimal import Decimal
from fractions import Fraction
from typing import Any

_SECOND = 10**9


class Time(float):
    """A float that remembers its exact time when seconds are added to it."""

    __slots__ = ("nanoseconds", "text")
    nanoseconds: int
    text: str

    def __add__(self, seconds: float) -> float:
        if isinstance(seconds, Time):
            return exactly(self.nanoseconds + seconds.nanoseconds)
        if isinstance(seconds, (int, float)):
            return _shifted(self.nanoseconds, seconds)
        return float(self) + seconds

    __radd__ = __add__

    def __sub__(self, seconds: float) -> float:
        if isinstance(seconds, Time):
            return (self.nanoseconds - seconds.nanoseconds) / _SECOND
        return self + -seconds

    def __reduce__(self) -> tuple[Any, ...]:
        return exactly, (self.nanoseconds,)


def exactly(nanoseconds: int) -> Time:
    time = Time(nanoseconds / _SECOND)
    whole, part = divmod(abs(nanoseconds), _SECOND)
    sign = "-" if nanoseconds < 0 else ""
    time.nanoseconds, time.text = nanoseconds, f"{sign}{whole}.{part:09d}"
    return time


@functools.lru_cache(maxsize=256)
def _as_written(seconds: float) -> Fraction:
    """Nanoseconds, taking 0.1 for a tenth and not for the nearest float."""
    return Fraction(Decimal(repr(float(seconds)))) * _SECOND


@functools.lru_cache(maxsize=256)
def _nearest(seconds: float) -> int:
    return round(_as_written(seconds))


@functools.lru_cache(maxsize=256)
def _shifted(nanoseconds: int, seconds: float) -> float:
    if not math.isfinite(seconds):
        return seconds
    return exactly(nanoseconds + _nearest(seconds))


def rounded_down(seconds: float) -> float:
    if isinstance(seconds, Time) or not math.isfinite(seconds):
        return seconds
    return exactly(math.floor(_as_written(seconds)))


@functools.lru_cache(maxsize=256)
def read(word: str) -> float:
    """Read a time as the ACM writes it."""
    if word == "end":
        return math.inf
    whole, _, part = word.partition(".")
    return exactly(int(whole + part.ljust(9, "0")))
