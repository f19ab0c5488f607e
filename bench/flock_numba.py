"""The flock of examples/python/flock.py as a cell list in Numba: floats, sorted by cell, on all threads."""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Indices = NDArray[np.int32]
f32 = np.float32


@numba.njit  # type: ignore[misc]
def sorted_by_cell(birds: Floats, ids: Indices, size: float, side: int) -> tuple[Floats, Indices, Indices]:
    """`birds` has a row each of x, y, vx and vy. Also gives where each cell starts."""
    cells, starts = np.empty_like(ids), np.zeros(side * side + 1, np.int32)
    for i in range(len(ids)):
        column, row = int(birds[0, i] * side / size), int(birds[1, i] * side / size)
        cells[i] = min(row, side - 1) * side + min(column, side - 1)
        starts[cells[i] + 1] += 1
    starts = np.cumsum(starts).astype(np.int32)
    free, new_birds, new_ids = starts.copy(), np.empty_like(birds), np.empty_like(ids)
    for i in range(len(ids)):
        slot = free[cells[i]]
        free[cells[i]] += 1
        new_ids[slot] = ids[i]
        for value in range(4):
            new_birds[value, slot] = birds[value, i]
    return new_birds, new_ids, starts


@numba.njit(parallel=True, fastmath=True, error_model="numpy")  # type: ignore[misc]
def flown(birds: Floats, starts: Indices, side: int, size: Any, vision: Any, cohere: Any, align: Any) -> Floats:
    x, y, vx, vy = birds[0], birds[1], birds[2], birds[3]
    result = np.empty_like(birds)
    for cell in numba.prange(side * side):
        row, column = np.int64(cell) // side, np.int64(cell) % side
        stretch = 3 if 0 < column < side - 1 else 1  # cells that follow one another in memory
        for i in range(starts[cell], starts[cell + 1]):
            pull_x, pull_y, heading_x, heading_y, seen = f32(0), f32(0), -vx[i], -vy[i], f32(0)  # it will meet itself
            for near_row in range(row - 1, row + 2):
                for near_column in range(column - 1, column + 2, stretch):
                    near = near_row % side * side + near_column % side
                    from_x, from_y = x[i] - f32(near_column // side) * size, y[i] - f32(near_row // side) * size
                    for j in range(np.uint64(starts[near]), np.uint64(starts[near + stretch])):
                        dx, dy = x[j] - from_x, y[j] - from_y
                        distance2 = dx * dx + dy * dy
                        is_seen = f32(distance2 <= vision * vision)
                        weight = is_seen * (-cohere if distance2 < f32(1) else cohere)
                        pull_x += dx * weight
                        pull_y += dy * weight
                        heading_x += vx[j] * is_seen
                        heading_y += vy[j] * is_seen
                        seen += is_seen
            new_x, new_y = vx[i] + (pull_x + heading_x * align) / seen, vy[i] + (pull_y + heading_y * align) / seen
            length = np.sqrt(new_x * new_x + new_y * new_y)
            result[2, i], result[3, i] = new_x / length, new_y / length
            result[0, i], result[1, i] = (x[i] + result[2, i]) % size, (y[i] + result[3, i]) % size
    return result


class Flock:
    def __init__(self, positions: Floats, velocities: Floats, parameters: dict[str, Any], threads: int) -> None:
        numba.set_num_threads(threads)
        self.birds = np.ascontiguousarray(np.hstack([positions, velocities]).T, np.float32)
        self.ids = np.arange(len(positions), dtype=np.int32)
        self.rule = [f32(parameters[name]) for name in ("size", "vision", "cohere", "align")]
        self.side = int(parameters["size"] / parameters["vision"])

    def run(self, steps: int) -> None:
        for _ in range(steps):
            birds, self.ids, starts = sorted_by_cell(self.birds, self.ids, self.rule[0], self.side)
            self.birds = flown(birds, starts, self.side, *self.rule)

    def velocities(self) -> Floats:
        return np.array(self.birds[2:, np.argsort(self.ids)].T)
