"""Times the way of agents between the engine and pandas, and a run from Python beside the command's.

usage: PYTHONPATH=python python3 bench/dataframes.py [AGENTS]
"""

import json
import subprocess
import sys
import timeit
from collections.abc import Callable

import skein as sk

STEPS = 20


def best(action: Callable[[], object]) -> float:
    return min(timeit.repeat(action, number=1, repeat=5))


def time_tables(model: str, **settings: int) -> None:
    sim = sk.Sim(model, parameters=settings)
    sim.run(STEPS)  # after which the rows are in the order of space, and not of their ids
    table = sim.agents
    print(f"{model}, {len(table):,} agents of {table.shape[1]} columns, in ms:",
          f"read {1e3 * best(lambda: sim.agents):.0f}, update {1e3 * best(lambda: sim.update(table)):.0f}")


def time_steps(agents: int) -> None:
    command = [sys.executable, "-m", "skein", "run", "boids", f"--agents={agents}", f"--steps={STEPS}", "--json"]
    by_command, sparse, dense = [], [], []
    for _ in range(3):
        by_command.append(json.loads(subprocess.check_output(command))["step_seconds"])
        sparse.append(run_seconds(agents, STEPS))
        dense.append(run_seconds(agents, 1))
    print(f"boids, in ms a step: the command {1e3 * min(by_command) / STEPS:.1f},",
          f"run() {1e3 * min(dense) / STEPS:.1f}, run(every={STEPS}) {1e3 * min(sparse) / STEPS:.1f}")
    small = sk.Sim("boids", agents=10)
    print(f"a call of run(1) on 10 agents, in ms: {1e3 * best(lambda: small.run(1)):.2f}")


def run_seconds(agents: int, every: int) -> float:
    with sk.Sim("boids", agents=agents) as sim:
        return timeit.timeit(lambda: sim.run(STEPS, every=every, progress=False), number=1)


def main() -> None:
    agents = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    time_tables("boids", agents=agents)
    time_tables("sir", agents=agents)
    time_steps(agents)


if __name__ == "__main__":
    main()
