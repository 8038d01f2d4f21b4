"""One method for each statement."""

import json
import operator
from types import TracebackType
from typing import Iterable

from . import _lines as lines
from ._conversation import Conversation, Inconsistency
from ._lines import Event, Values, name, names, object_id, stamp

_LOCKS = lines.pattern("ID REST")


def _optional(attributes: Iterable[str] | None, keyword: str = "") -> str:
    return "" if attributes is None else names(attributes, keyword)


class Simulation:
    """A member of a confederation, from join() or connect().

    Success is silent, so a refused statement raises Refused from the next
    call that has an answer. Repeat that call to carry on with it.

    With `at`, a message is an event; without, a dispatch. Use a Simulation
    from one thread at a time.
    """

    def __init__(self, member: str, lookahead: float,
                 conversation: Conversation) -> None:
        self.name = member
        self.lookahead = lookahead
        self._conversation = conversation
        self._say = conversation.link.write
        self._closed = False

    @property
    def now(self) -> float:
        """The time last granted."""
        return self._conversation.now

    @property
    def earliest(self) -> float:
        """The earliest time that an event may be stamped with."""
        return self.now + self.lookahead

    def publish(self, cls: str,
                attributes: Iterable[str] | None = None) -> None:
        """Declare the update set; every attribute by default."""
        self._say(f"publish {name(cls)}{_optional(attributes)}")

    def unpublish(self, cls: str) -> None:
        self._say(f"unpublish {name(cls)}")

    def subscribe(self, cls: str, *, create: Iterable[str] | None = None,
                  interest: Iterable[str] | None = None,
                  where: str | None = None) -> None:
        """Ask for ghosts of a class and its subclasses."""
        condition = "" if where is None else " where " + where
        self._say(f"subscribe {name(cls)}{_optional(create, ' create')}"
                  + _optional(interest, " interest")
                  + condition.replace("\n", " "))

    def unsubscribe(self, cls: str) -> None:
        self._say(f"unsubscribe {name(cls)}")

    def publish_interaction(self, kind: str) -> None:
        self._say(f"publish interaction {name(kind)}")

    def unpublish_interaction(self, kind: str) -> None:
        self._say(f"unpublish interaction {name(kind)}")

    def subscribe_interaction(self, kind: str) -> None:
        self._say(f"subscribe interaction {name(kind)}")

    def ignore_interaction(self, kind: str) -> None:
        self._say(f"ignore interaction {name(kind)}")

    def unsubscribe_interaction(self, kind: str) -> None:
        self._say(f"unsubscribe interaction {name(kind)}")

    def start(self) -> float:
        """End set-up, and return the time at which this member starts."""
        self._conversation.ask("start")
        return self.now

    def register(self, number: int, cls: str, *,
                 unlocked: Iterable[str] | None = None) -> str:
        """Make an object, and return its id."""
        number = operator.index(number)
        self._say(f"register {number:d} {name(cls)}"
                  + _optional(unlocked, " unlocked"), False)
        return f"{self.name}:{number:d}"

    # Nobody can be handed an event before its sender has waited again, so
    # events and timed requests travel in batches. So does a registration,
    # which shows only with the first update. All else leaves at once.

    def update(self, ident: str, values: Values, *,
               at: float | None = None) -> None:
        self._say(f"update {object_id(ident)}{stamp(at)} "
                  f"{lines.values(values)}", at is None)

    def interact(self, kind: str, values: Values | None = None, *,
                 at: float | None = None) -> None:
        self._say(f"interaction {name(kind)}{stamp(at)} "
                  f"{lines.values(values or {})}", at is None)

    def delete(self, ident: str, *, at: float | None = None) -> None:
        self._say(f"delete {object_id(ident)}{stamp(at)}", at is None)

    def refresh(self, ident: str, attributes: Iterable[str] | None = None, *,
                at: float | None = None) -> None:
        self._say(f"refresh {object_id(ident)}{_optional(attributes)}"
                  + stamp(at), at is None)

    def refresh_class(self, cls: str, attributes: Iterable[str] | None = None,
                      *, at: float | None = None) -> None:
        self._say(f"refresh {name(cls)}{_optional(attributes)}{stamp(at)}")

    def lock(self, ident: str, attributes: Iterable[str], *,
             at: float | None = None) -> None:
        """Ask for attributes. A later wait brings locked or denied."""
        self._say(f"lock {object_id(ident)}{names(attributes)}{stamp(at)}",
                  at is None)

    def unlock(self, ident: str, attributes: Iterable[str], *,
               at: float | None = None) -> None:
        self._say(f"unlock {object_id(ident)}{names(attributes)}{stamp(at)}",
                  at is None)

    def locks(self, ident: str) -> dict[str, str]:
        """Say of each attribute whether it is locked, unlocked or gone."""
        answer = self._conversation.ask(f"locks {object_id(ident)}")
        return dict(json.loads(lines.parts(_LOCKS, answer)[1]))

    def save(self, label: str, *, at: float) -> None:
        """Ask for a confederation save."""
        self._say(f"save {name(label)}{stamp(at)}")

    def advance(self, to: float) -> list[Event]:
        """Move to a time, and return all deliveries up to it."""
        return self._wait("advance " + lines.time(to))

    def next(self, limit: float = lines.END) -> list[Event]:
        """Move to the earliest events and return them, or else to limit."""
        return self._wait("next " + lines.time(limit))

    def poll(self, seconds: float = 0) -> list[Event]:
        """Return the dispatches that have come; if none, wait that long."""
        return self._wait("poll " + lines.time(seconds))

    def sync(self, label: str) -> list[Event]:
        """Meet the other members at a synchronisation point."""
        return self._wait("sync " + name(label))

    def verify(self) -> list[Inconsistency]:
        """Check the object database. The next wait brings any deliveries."""
        self._conversation.ask("verify")
        faults, self._conversation.faults = self._conversation.faults, []
        return faults

    def resign(self, *, keep: bool = False) -> list[Event]:
        """Leave. With keep, this member's objects stay, unlocked."""
        events = self._wait("resign keep" if keep else "resign")
        self.close()
        return events

    def close(self) -> None:
        """Let go of the ACM. Before resign(), the others see a loss."""
        self._closed = True
        self._conversation.link.close()

    def _wait(self, statement: str) -> list[Event]:
        self._conversation.ask(statement)
        return self._conversation.take_events()

    def __enter__(self) -> "Simulation":
        return self

    def __exit__(self, failure: type[BaseException] | None,
                 value: BaseException | None,
                 traceback: TracebackType | None) -> None:
        """Resign, unless the block failed: then the others see a loss."""
        try:
            if failure is None and not self._closed:
                self.resign()
        finally:
            self.close()
