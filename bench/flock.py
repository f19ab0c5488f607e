"""Times examples/python/flock.py beside the same rule in C, and in Numba and Mesa where those are installed.

usage: flock.py [AGENTS [THREADS]]

All start from the same birds. Before any is timed, each takes one step, and must then agree with Skein.
"""

import importlib
import importlib.util
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import skein as sk

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
ROUNDS = 7
STEPS = 20
MESA_MOST = 10_000  # agents: its time for each grows with their number


class Skein:
    def __init__(self, model: Path, agents: int, threads: int) -> None:
        self.sim = sk.Sim(model, agents=agents, threads=threads)

    def run(self, steps: int) -> None:
        self.sim.run(steps, every=steps, progress=False)

    def velocities(self) -> NDArray[Any]:
        return np.array(self.sim.agents[["vx", "vy"]])


def entrants(agents: int, threads: int) -> dict[str, Any]:
    ours = Skein(EXAMPLES / "python/flock.py", agents, threads)
    found: dict[str, Any] = {"Python": ours, "C": Skein(EXAMPLES / "my_flock.c", agents, threads)}
    for name in ["Numba", "Mesa"] if agents <= MESA_MOST and threads == 1 else ["Numba"]:
        if importlib.util.find_spec(name.lower()):
            positions = np.array(ours.sim.agents[["x", "y"]])
            peer = importlib.import_module(f"flock_{name.lower()}")
            found[name] = peer.Flock(positions, ours.velocities(), ours.sim.parameters, threads)
    return found


def rates(agents: int, threads: int) -> dict[str, float]:
    """Updates a second, over the same steps from the start."""
    flocks, found = entrants(agents, threads), {}
    for name, flock in flocks.items():
        flock.run(1)
        # Rounding moves a few neighbours across a radius.
        if np.mean(abs(flock.velocities() - flocks["Python"].velocities()) > 1e-3) > 0.005:
            sys.exit(f"{name} follows another rule")
    for name, flock in flocks.items():
        steps = 1 if name == "Mesa" else STEPS
        began = time.perf_counter()
        flock.run(steps)
        found[name] = agents * steps / (time.perf_counter() - began)
    if flocks["Python"].sim.hash != flocks["C"].sim.hash:
        sys.exit("the flocks in Python and in C have different hashes")
    return found


def compare(agents: int, threads: int) -> None:
    rounds = [rates(agents, threads) for _ in range(ROUNDS)]
    best = {name: max(each[name] for each in rounds) for name in rounds[0]}
    shown = (f"{name} {rate / 1e6:.3g} ({best['Python'] / rate:.4g} x)" for name, rate in best.items())
    print(f"  {agents:,} agents, {threads} thread(s):", ", ".join(shown), flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["SKEIN_CACHE"] = cache
        for occasion in ("first", "second"):
            began = time.perf_counter()
            Skein(EXAMPLES / "python/flock.py", 1, 1)
            print(f"the {occasion} start takes {time.perf_counter() - began:.2f} s")
        print("million updates a second, and how many times as fast Skein's flock in Python is")
        for agents in [int(sys.argv[1])] if len(sys.argv) > 1 else [10_000, 100_000]:
            for threads in [int(sys.argv[2])] if len(sys.argv) > 2 else [1, 2]:
                compare(agents, threads)


if __name__ == "__main__":
    main()
