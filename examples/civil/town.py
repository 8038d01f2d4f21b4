"""A town that hears of a gauge only while the water is high."""

import alsp

HOUR = 3600

with alsp.join(lookahead=HOUR / 2) as sim:
    sim.subscribe("Gauge", where="metres > 3")
    sim.publish_interaction("Sluice")
    sim.start()
    while sim.now < 72 * HOUR:
        for event in sim.next(72 * HOUR):
            if event.type in ("create", "delete"):
                high = event.type == "create"
                sim.interact("Sluice", {"open": high}, at=sim.now + HOUR / 2)
                print(f"hour {sim.now / HOUR:.0f}:",
                      "opening" if high else "closing", "the sluice")
