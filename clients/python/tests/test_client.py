"""The client against a real `alsp acm`, named by ALSP_BIN."""

import math
import os
import subprocess
import tempfile
import unittest
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Callable
from unittest import mock

import alsp
from alsp import Event

MODEL = """
name: test
objects:
  Depot: {fuel: int64, "odd (name)": float64, blob: bytes, note: string}
interactions:
  Note: {n: int32}
  Note.Urgent: {about: object}
"""
ODD = 'b "two": (x)'


class ClientTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.model = self.folder / "model.yaml"
        self.model.write_text(MODEL)
        self.confederation = uuid.uuid4().hex

    def join(self, name: str | None, **options: Any) -> alsp.Simulation:
        options.setdefault("lookahead", 1)
        sim = alsp.join(name, model=self.model,
                        confederation=self.confederation, **options)
        self.addCleanup(sim.close)
        return sim

    def pair(self) -> tuple[alsp.Simulation, alsp.Simulation]:
        """Start two members that publish and subscribe to everything."""
        a, b = (self.join(name, expect=["a", "b"]) for name in "ab")
        for sim in a, b:
            sim.publish("Depot")
            sim.subscribe("Depot")
            sim.publish_interaction("Note")
            sim.subscribe_interaction("Note")
        self.assertEqual(together(a.start, b.start), [0, 0])
        return a, b

    def test_objects_and_interactions_arrive_in_order(self) -> None:
        a, b = self.pair()
        depot = a.register(1, "Depot")
        a.update(depot, {"fuel": 2**63 - 1, "blob": b"\0\xff"}, at=1)
        a.update(depot, {"odd (name)": math.nan, "note": "NaN é\n"}, at=1.5)
        a.interact("Note.Urgent", {"about": depot}, at=2)
        a.delete(depot, at=3)
        self.assertEqual(step(3, a, b), [[], [
            Event("create", 1, "a", "a:1",
                  {"fuel": 2**63 - 1, "blob": "AP8="}, "Depot"),
            Event("update", 1.5, "a", "a:1",
                  {"odd (name)": "NaN", "note": "NaN é\n"}),
            Event("interaction", 2, "a", "", {"about": "a:1"}, "Note.Urgent"),
            Event("delete", 3, "a", "a:1", {}, reason="deleted"),
        ]])
        self.assertEqual(b.now, 3)

    def test_a_dispatch_leaves_without_a_wait(self) -> None:
        a, b = self.pair()
        a.interact("Note", {"n": 1})
        self.assertEqual(b.poll(60), [
            Event("interaction", None, "a", "", {"n": 1}, "Note")])

    def test_locks(self) -> None:
        a, b = self.pair()
        depot = a.register(1, "Depot", unlocked=["odd (name)"])
        a.update(depot, {"fuel": 1}, at=1)
        step(1, a, b)
        b.lock(depot, ["fuel", "odd (name)"], at=2)
        self.assertEqual(step(2, a, b)[0], [
            Event("wanted", 2, "b", depot, {}, attributes=("fuel",))])
        self.assertCountEqual(step(3, a, b)[1], [
            Event("locked", 3, "", depot, {}, attributes=("odd (name)",)),
            Event("denied", 3, "", depot, {}, attributes=("fuel",))])
        self.assertEqual(b.locks(depot)["odd (name)"], "locked")
        self.assertEqual(b.verify(), [])

    def test_verify_returns_each_fault(self) -> None:
        # No statement can make members disagree, so the answer is made up.
        sim = self.join("a")
        answer = ['inconsistent "b c":1 "odd (name)" "why"', "verified 1"]
        with mock.patch("alsp._link.Link.read", side_effect=answer):
            self.assertEqual(sim.verify(), [("b c:1", "odd (name)", "why")])

    def test_next_stops_at_events_and_at_the_end(self) -> None:
        a, b = self.pair()
        a.interact("Note", at=7)
        a.resign()
        self.assertEqual([e.type for e in b.next()][0], "interaction")
        self.assertEqual(b.now, 7)
        b.next()
        self.assertEqual(b.now, alsp.END)

    def test_a_refusal_names_its_statement_and_the_wait_resumes(self) -> None:
        a, b = self.pair()
        b.interact("Note", {"n": 1}, at=1)
        a.interact("Note", {"n": 2}, at=0.5)
        with self.assertRaises(alsp.Refused) as caught:
            a.advance(1)
        self.assertEqual(caught.exception.code, "too-early")
        self.assertIn('interaction Note at 0.5 {"n":2}', str(caught.exception))
        heard_by_a, heard_by_b = step(1, a, b)
        self.assertEqual([e.values for e in heard_by_a], [{"n": 1}])
        self.assertEqual(heard_by_b, [])

    def test_a_refused_wait_has_no_answer(self) -> None:
        with self.join("a") as sim:
            with self.assertRaisesRegex(alsp.Refused, "state.*advance 1"):
                sim.advance(1)
            self.assertEqual(sim.start(), 0)

    def test_names_stay_names(self) -> None:
        with mock.patch.dict(os.environ, ALSP_NAME=ODD), self.join(None) as b:
            b.publish("Depot")
            b.start()
            depot = b.register(1, "Depot")
            self.assertEqual(depot, ODD + ":1")
            self.assertEqual(b.locks(depot)["id"], "locked")
            b.publish("Depot\nresign")
            with self.assertRaisesRegex(alsp.Refused, "unknown"):
                b.advance(1)

    def test_a_block_that_fails_is_a_loss(self) -> None:
        a, b = self.pair()
        with self.assertRaises(KeyError), a:
            raise KeyError
        self.assertEqual([(e.type, e.sender) for e in b.advance(5)],
                         [("lost", "a")])

    def test_a_loss_under_halt_is_no_refusal(self) -> None:
        with mock.patch.dict(os.environ, ALSP_ON_LOSS="halt"):
            a, b = self.pair()
        a.close()
        with self.assertRaisesRegex(alsp.Lost, "lost: a"):
            b.advance(5)

    def test_sixtieths_are_never_too_early(self) -> None:
        with self.join("a", lookahead=1 / 60) as sim:
            sim.publish_interaction("Note")
            sim.start()
            for i in range(1, 121):
                sim.interact("Note", at=i / 60)
                sim.advance(i / 60)
            self.assertEqual(sim.now, 2)

    def test_tenths_add_up_exactly_at_any_time(self) -> None:
        with self.join("a", lookahead=0.1) as sim:
            sim.publish_interaction("Note")
            sim.start()
            for start in 0, 1e7, 1.7e9:
                sim.advance(start)
                for _ in range(50):
                    sim.interact("Note", at=sim.now + 0.1)
                    sim.interact("Note", at=sim.earliest)
                    sim.advance(0.1 + sim.now)
                self.assertEqual(sim.now, start + 5)

    def test_save_and_restore(self) -> None:
        restored: list[tuple[str, float, alsp.Values]] = []
        options: dict[str, Any] = {
            "saves": self.folder,
            "on_save": lambda label, at: {"label": label, "at": at},
            "on_restore": lambda *state: restored.append(state)}
        sim = self.join("a", **options)
        sim.start()
        sim.save("high-noon", at=5)
        events = sim.advance(5) + sim.advance(10) + sim.resign()
        self.assertEqual([(e.type, e.label) for e in events],
                         [("committed", "high-noon")])
        with self.join("a", restore="high-noon", **options) as sim:
            self.assertEqual(sim.start(), 5)
        self.assertEqual(
            restored, [("high-noon", 5, {"label": "high-noon", "at": 5})])

    def test_connect_to_a_listening_acm(self) -> None:
        command = [os.environ.get("ALSP_BIN", "alsp"), "acm",
                   "--model", str(self.model), "--connect", "memory:",
                   "--listen", "127.0.0.1:0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as acm:
            try:
                assert acm.stdout is not None
                address = acm.stdout.readline().decode().split()[-1]
                with alsp.connect(address, "a", lookahead=1) as sim:
                    sim.start()
                    sim.sync("alone")
                    sim.advance(0.25)
                    self.assertEqual(sim.now, 0.25)
            finally:
                acm.terminate()

    def test_a_missing_program_is_explained(self) -> None:
        with mock.patch.dict(os.environ, ALSP_BIN=str(self.folder / "none")):
            with self.assertRaisesRegex(alsp.Disconnected, "ALSP_BIN"):
                self.join("a")

    def test_an_acm_that_cannot_start_is_reported(self) -> None:
        self.model.unlink()
        with self.assertRaisesRegex(alsp.Disconnected, "status 1"):
            self.join("a")


def together(*calls: Callable[[], Any]) -> list[Any]:
    with ThreadPoolExecutor(len(calls)) as pool:
        return [done.result() for done in list(map(pool.submit, calls))]


def step(to: float, a: alsp.Simulation, b: alsp.Simulation) -> list[Any]:
    return together(lambda: a.advance(to), lambda: b.advance(to))
