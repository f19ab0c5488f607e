"""Times neighbour queries from Python, beside scipy's cKDTree and freud where those are installed.

usage: PYTHONPATH=python python3 bench/neighbors.py [POINTS [THREADS]]

Each library starts from NumPy arrays and ends with the neighbours in its own form, and is given the same threads.
Only Skein's are always sorted by distance. "lists" includes building the index, and the other cases do not.
"""

import importlib.util
import math
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import skein as sk

Points = NDArray[np.float64]
NEAREST = 8
WITHIN = 10  # the mean number of points within the radius
ROUNDS = 3


class Skein:
    def __init__(self, points: Points, side: float, threads: int) -> None:
        self.index = sk.Index(points, periodic=side, threads=threads)

    def within(self, centers: Points, radius: float) -> int:
        return len(self.index.neighbors(radius, around=centers))

    def nearest(self, centers: Points) -> int:
        return len(self.index.neighbors(nearest=NEAREST, around=centers))

    def lists(self) -> int:
        return len(self.index.neighbors(nearest=NEAREST))


class Scipy:
    def __init__(self, points: Points, side: float, threads: int) -> None:
        from scipy.spatial import cKDTree

        self.tree = cKDTree(points, boxsize=side, balanced_tree=False)
        self.threads = threads

    def within(self, centers: Points, radius: float) -> int:
        return sum(map(len, self.tree.query_ball_point(centers, radius, workers=self.threads, return_sorted=False)))

    def nearest(self, centers: Points) -> int:
        return int(self.tree.query(centers, NEAREST, workers=self.threads)[1].size)

    def lists(self) -> int:
        # In the tree's own order, which stays in cache. Each point finds itself first.
        centers = self.tree.data[self.tree.indices]
        return int(self.tree.query(centers, NEAREST + 1, workers=self.threads)[1][:, 1:].size)


class ScipyPairs(Scipy):
    """A tree of the centres against the tree of the points. It has one thread, and finds no nearest."""

    def within(self, centers: Points, radius: float) -> int:
        other = type(self.tree)(centers, boxsize=self.tree.boxsize, balanced_tree=False)
        return len(other.sparse_distance_matrix(self.tree, radius, output_type="ndarray"))


class Freud:
    """It works in single precision, in a box round the origin, with three coordinates also in 2D."""

    def __init__(self, points: Points, side: float, threads: int) -> None:
        import freud

        freud.parallel.set_num_threads(threads)
        self.side = side
        self.points = self.converted(points)
        box = freud.Box.square(side) if points.shape[1] == 2 else freud.Box.cube(side)
        self.tree = freud.locality.AABBQuery(box, self.points)  # its LinkCell is slower

    def converted(self, points: Points) -> NDArray[np.float32]:
        result = np.zeros((len(points), 3), np.float32)
        result[:, : points.shape[1]] = points - self.side / 2
        return result

    def ask(self, centers: NDArray[np.float32], **query: object) -> int:
        return len(self.tree.query(centers, query).toNeighborList())

    def within(self, centers: Points, radius: float) -> int:
        return self.ask(self.converted(centers), r_max=radius)

    def nearest(self, centers: Points) -> int:
        return self.ask(self.converted(centers), num_neighbors=NEAREST, r_guess=2)

    def lists(self) -> int:
        return self.ask(self.points, num_neighbors=NEAREST, exclude_ii=True, r_guess=2)


def radius_in(dim: int) -> float:
    """There is one point to a unit of area or volume."""
    return math.pow(WITHIN / (math.pi if dim == 2 else 4 * math.pi / 3), 1 / dim)


def race(title: str, count: int, entrants: dict[str, Callable[[], int]]) -> None:
    """Prints the best time of each for one query, from interleaved rounds."""
    best = dict.fromkeys(entrants, math.inf)
    found = {}
    for _ in range(ROUNDS):
        for name, entrant in entrants.items():
            began = time.perf_counter()
            found[name] = entrant()
            best[name] = min(best[name], time.perf_counter() - began)
    if not all(math.isclose(each, found["Skein"], rel_tol=1e-4) for each in found.values()):
        sys.exit(f"{title}: the numbers of neighbours differ: {found}")
    times = (f"{name} {1e9 * seconds / count:.0f} ({seconds / best['Skein']:.1f} x)" for name, seconds in best.items())
    print(f"  {title:8}", ", ".join(times), flush=True)


def compare(dim: int, count: int, threads: int) -> None:
    side = count ** (1 / dim)
    radius = radius_in(dim)
    points, centers = np.random.default_rng(1).uniform(0, side, (2, count, dim))
    kinds: dict[str, Any] = {"Skein": Skein}
    if importlib.util.find_spec("scipy"):
        kinds.update({"cKDTree": Scipy, "cKDTree pairs": ScipyPairs})
    if importlib.util.find_spec("freud"):
        kinds["freud"] = Freud
    built = {name: kind(points, side, threads) for name, kind in kinds.items()}
    print(f"{count:,} points and centres in a periodic box, {dim}D, {threads} thread(s), in ns a query")
    race("radius", count, {name: partial(each.within, centers, radius) for name, each in built.items()})
    built.pop("cKDTree pairs", None)
    race("nearest", count, {name: partial(each.nearest, centers) for name, each in built.items()})
    race("lists", count, {name: partial(build_and_list, kinds[name], points, side, threads) for name in built})


def build_and_list(kind: Any, points: Points, side: float, threads: int) -> int:
    return int(kind(points, side, threads).lists())


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
    for threads in [int(sys.argv[2])] if len(sys.argv) > 2 else [1, 2]:
        for dim in (2, 3):
            compare(dim, count, threads)


if __name__ == "__main__":
    main()
