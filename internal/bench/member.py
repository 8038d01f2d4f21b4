"""A member of the step and exercise workloads, through the Python client."""

import json
import sys
import time

import alsp


def main(workload: str, index: int, members: int, count: int,
         address: str, confederation: str) -> None:
    owned = 100 if workload == "exercise" else 0
    with alsp.join(f"m{index}", lookahead=1,
                   connect=address, confederation=confederation,
                   expect=[f"m{i}" for i in range(members)]) as sim:
        sim.publish("Entity")
        sim.subscribe("Entity")
        sim.start()
        objects = [sim.register(i, "Entity") for i in range(owned)]
        sim.sync("go")
        start, received = time.time_ns(), 0
        for step in range(1, count + 1):
            for a, ident in enumerate(objects, step * owned):
                sim.update(ident, {"a": a, "b": a + 0.25, "c": a + 0.5,
                                   "d": a + 0.75}, at=step)
            for event in sim.advance(step):
                if event.values["a"] != step * owned + received % owned:
                    sys.exit(f"update {received} is out of order")
                received += 1
        end = time.time_ns()
        sim.sync("done")
    steps = count if index == 0 else 0
    sys.stdout.write(json.dumps({
        "index": index, "start": start, "end": end,
        "done": received if owned else steps, "received": received,
        "sent": count * owned * (members - 1)}) + "\n")


main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]),
     sys.argv[6], sys.argv[7])
