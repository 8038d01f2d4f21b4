"""A member of a workload, through the Python client.

Each method makes the same calls and checks as its twin in Go.
"""

import json
import sys
import time

import alsp

OWNED = 100


def values(a: int) -> dict[str, float]:
    return {"a": a, "b": a + 0.25, "c": a + 0.5, "d": a + 0.75}


class Member:
    def __init__(self, workload: str, index: int, members: int,
                 count: int) -> None:
        self.workload, self.index = workload, index
        self.members, self.count = members, count
        self.start = self.end = self.done = self.sent = self.received = 0

    def play(self, address: str, confederation: str) -> None:
        if self.workload == "register":
            self.members = 2
            if self.index == 2:
                sys.stdin.read()  # the cue
        self.start = time.time_ns()
        saves = self.workload in ("save", "restore")
        with alsp.join(f"m{self.index}", lookahead=1, connect=address,
                       confederation=confederation,
                       expect=[f"m{i}" for i in range(self.members)],
                       on_save=(lambda *_: {}) if saves else None,
                       on_restore=(lambda *_: None) if saves else None
                       ) as self.sim:
            getattr(self, self.workload)()
            self.end = self.end or time.time_ns()
            if self.sim.now != alsp.END:
                self.sim.sync("done")
        keys = "index", "start", "end", "done", "sent", "received"
        print(json.dumps({key: getattr(self, key) for key in keys}))

    def share(self, index: int) -> range:
        return range(self.count if self.index == index else 0)

    def tally(self, events: list[alsp.Event], *types: str) -> None:
        self.received += sum(event.type in types for event in events)

    def poll_until(self, received: int, *types: str) -> None:
        while self.received < received:
            self.tally(self.sim.poll(1), *types)

    def begin(self, *types: str) -> None:
        self.tally(self.sim.sync("go"), *types)
        self.start = time.time_ns()

    def declare(self, where: str | None = None) -> None:
        self.sim.publish("Entity")
        self.sim.subscribe("Entity", where=where)
        self.sim.start()

    def step(self) -> None:
        self.exercise(0)
        self.done = len(self.share(0))

    def exercise(self, owned: int = OWNED) -> None:
        sim = self.sim
        self.declare()
        objects = [sim.register(i, "Entity") for i in range(owned)]
        self.begin()
        for step in range(1, self.count + 1):
            for a, ident in enumerate(objects, step * owned):
                sim.update(ident, values(a), at=step)
            for event in sim.advance(step):
                if event.values["a"] != step * owned + self.received % owned:
                    sys.exit(f"update {self.received} is out of order")
                self.received += 1
        self.done = self.received
        self.sent = self.count * owned * (self.members - 1)

    def register_all(self, at: int | None) -> None:
        for n in self.share(0):
            self.sim.update(self.sim.register(n, "Entity"), values(n), at=at)

    def register(self) -> None:
        sim = self.sim
        if self.index == 0:
            sim.publish("Entity")
            sim.subscribe_interaction("To0")
            sim.start()
            self.begin()
            self.register_all(None)
            self.end, self.sent = time.time_ns(), 2 * self.count
            self.poll_until(1, "interaction")
        else:
            sim.publish_interaction("To0")
            self.declare()
            if self.index == 1:
                self.begin("create")
            else:
                sim.interact("To0")
                self.sent = 1
            self.poll_until(self.count, "create")
            self.end, self.done = time.time_ns(), len(self.share(1))
            if self.index == 1:
                print("cue", flush=True)
        while sim.now != alsp.END:
            sim.next()

    def populate(self, where: str | None = None) -> None:
        self.declare(where)
        self.register_all(1)
        self.sim.advance(1)
        self.begin()

    def await_answers(self, answer: str) -> None:
        self.tally(self.sim.advance(3) + self.sim.advance(5), answer)
        self.sent, self.done = len(self.share(0)), self.received

    def locks(self) -> None:
        self.populate()
        for n in self.share(0):
            self.sim.unlock(f"m0:{n}", ["a"], at=2)
        for n in self.share(1):
            self.sim.lock(f"m0:{n}", ["a"], at=3)
        self.await_answers("locked")

    def refresh(self) -> None:
        self.populate()
        for n in self.share(1):
            self.sim.refresh(f"m0:{n}", at=2)
        self.await_answers("update")

    def churn(self) -> None:
        self.populate("a < 2 and d > 0.5" if self.index == 1 else None)
        for step in range(2, 6):
            for n in self.share(0):
                self.sim.update(f"m0:{n}", values((n + step) % 4), at=step)
                self.sent += (n + step) % 4 < 2
            self.tally(self.sim.advance(step), "create", "update")
        self.done = 4 * len(self.share(0))

    def save(self) -> None:
        self.populate()
        if self.index == 0:
            self.sim.save("bench", at=2)
        self.tally(self.sim.advance(3), "committed")
        self.poll_until(1, "committed")
        self.sent, self.done = 1, len(self.share(0))

    def restore(self) -> None:
        self.sim.start()
        self.sim.advance(3)
        self.end = time.time_ns()
        if self.index == 0:
            self.sim.update(f"m0:{self.count - 1}", values(0), at=4)
            self.sent, self.done = 1, self.count
        self.tally(self.sim.advance(4), "update")


Member(sys.argv[1], *map(int, sys.argv[2:5])).play(sys.argv[6], sys.argv[7])
