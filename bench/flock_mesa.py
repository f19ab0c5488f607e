"""The flock of examples/python/flock.py in Mesa 3, on the continuous space that works with arrays."""

from typing import Any

import mesa
import numpy as np
from mesa.experimental.continuous_space import ContinuousSpace, ContinuousSpaceAgent
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Bird(ContinuousSpaceAgent):  # type: ignore[misc]
    def __init__(self, model: "Flock", position: Floats, velocity: Floats) -> None:
        super().__init__(model.space, model)
        self.position, self.velocity, self.wanted = position, velocity, velocity

    def steer(self, vision: float, cohere: float, align: float) -> None:
        others, distances = self.get_neighbors_in_radius(vision)
        if others:
            offsets = self.space.calculate_difference_vector(self.position, agents=others)
            pull = np.where(distances < 1, -cohere, cohere) @ offsets
            heading = np.sum([other.velocity for other in others], axis=0)
            wanted = self.velocity + (pull + heading * align) / (len(others) + 1)
            self.wanted = wanted / np.linalg.norm(wanted)

    def move(self) -> None:
        self.velocity = self.wanted
        self.position = self.position + self.velocity


class Flock(mesa.Model):  # type: ignore[misc]
    def __init__(self, positions: Floats, velocities: Floats, parameters: dict[str, Any], threads: int) -> None:
        super().__init__()
        box = [[0, parameters["size"]]] * 2
        self.space = ContinuousSpace(box, torus=True, random=self.random, n_agents=len(positions))
        self.birds = [Bird(self, *each) for each in zip(positions.astype(float), velocities.astype(float))]
        self.rule = [parameters[name] for name in ("vision", "cohere", "align")]

    def run(self, steps: int) -> None:
        for _ in range(steps):
            self.agents.do("steer", *self.rule)
            self.agents.do("move")

    def velocities(self) -> Floats:
        return np.array([bird.velocity for bird in self.birds])
