"""Join a Python simulation to an alsp confederation.

    with alsp.join("air", lookahead=1, model="joint.yaml") as sim:
        sim.subscribe("Unit")
        sim.start()
        while sim.now < 60:
            for event in sim.next(60):
                print(event.type, event.object, event.values)

Each call is one statement of the text protocol, sent to `alsp acm`.
The rules are all kept there.
"""

from ._conversation import Inconsistency
from ._errors import Disconnected, Error, Lost, Refused
from ._join import connect, join
from ._lines import END, Event, Values
from ._simulation import Simulation

__all__ = [
    "END", "Disconnected", "Error", "Event", "Inconsistency", "Lost",
    "Refused", "Simulation", "Values", "connect", "join",
]
