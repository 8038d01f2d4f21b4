"""Pairs the ACM's answers and refusals with the statements they are for."""

import json
from collections import deque
from typing import Callable, NamedTuple

from . import _lines as lines
from ._errors import Lost, Refused
from ._lines import Event, Values
from ._link import Link

OnSave = Callable[[str, float], Values]
OnRestore = Callable[[str, float, Values], None]

_ANSWERS = {"joined", "started", "grant", "polled", "synced", "verified",
            "locks", "resigned"}
_ERROR = lines.pattern(r"(\d+) (\S+) REST")
_STATE = lines.pattern("NAME AT ?REST")
_FAULT = lines.pattern("ID NAME REST")


class Inconsistency(NamedTuple):
    """A fault in the distributed object database."""

    object: str
    attribute: str
    why: str


class Conversation:
    """Gathers what the ACM says on the way to an answer."""

    def __init__(self, link: Link, on_save: OnSave | None,
                 on_restore: OnRestore | None) -> None:
        self.link = link
        self.now = lines.read_time("0")
        self.faults: list[Inconsistency] = []
        self._events: list[Event] = []
        self._on_save = on_save
        self._on_restore = on_restore
        # An exception can leave statements unanswered: (line number, text).
        self._open: deque[tuple[int, str]] = deque()

    def ask(self, statement: str) -> str:
        """Return what follows the first word of the answer."""
        if not self._open or self._open[-1][1] != statement:
            self.link.write(statement)
            self._open.append((self.link.count, statement))
        number = self._open[-1][0]
        while self._open:
            word, _, rest = self.link.read().partition(" ")
            event = lines.read_event(word, rest)
            if event is None:
                self._hear(word, rest)
            else:
                self._events.append(event)
        if number == self.link.count:
            self.link.forget()
        return rest

    def take_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    def _hear(self, word: str, rest: str) -> None:
        if word in _ANSWERS:
            self._open.popleft()
            if word in ("grant", "started"):
                self.now = lines.read_time(rest.removeprefix("at "))
        elif word == "error":
            number, code, message = lines.parts(_ERROR, rest)
            if code == "lost":
                self.link.close()
                raise Lost(json.loads(message))
            if int(number) == self._open[0][0]:
                self._open.popleft()
            raise Refused(self.link.statement(int(number)), code,
                          json.loads(message))
        elif word == "inconsistent":
            ident, attribute, why = lines.parts(_FAULT, rest)
            self.faults.append(Inconsistency(
                lines.read_id(ident), lines.read_name(attribute),
                json.loads(why)))
        elif word in ("save", "restore"):
            label, at, state = lines.parts(_STATE, rest)
            self._hand_over(lines.read_name(label), lines.read_time(at), state)

    def _hand_over(self, label: str, at: float, state: str) -> None:
        if state and self._on_restore:
            self._events.clear()  # they belong to the abandoned course
            self._on_restore(label, at, json.loads(state))
        elif not state and self._on_save:
            self.link.write("saved " + lines.values(self._on_save(label, at)))
