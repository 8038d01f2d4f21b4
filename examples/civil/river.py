"""A river as a linear reservoir, stepped by the hour through a storm."""

import math

import alsp

HOUR = 3600

with alsp.join(lookahead=HOUR) as sim:
    sim.publish("Gauge")
    sim.subscribe_interaction("Sluice")
    sim.start()
    gauge = sim.register(1, "Gauge")
    metres, peak, sluice_open = 1.0, 0.0, False
    for hour in range(1, 73):
        inflow = 0.1 + 0.6 * math.exp(-((hour - 24) / 8) ** 2)
        metres += inflow - metres * (0.16 if sluice_open else 0.1)
        peak = max(peak, metres)
        sim.update(gauge, {"place": "Mill Bridge", "metres": metres},
                   at=hour * HOUR)
        for event in sim.advance(hour * HOUR):
            if event.type == "interaction":
                sluice_open = event.values["open"]
    print(f"the river peaked at {peak:.2f} m")
