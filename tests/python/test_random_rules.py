"""The translation against Python itself. For a longer search: SKEIN_RULE_SEEDS=100 python3 -m unittest test_random_rules."""

import os
from unittest import mock

import numpy as np
from modeling_case import ModelingCase, imported, written
from random_rules import random_model

import skein as sk

SEEDS = range(int(os.environ.get("SKEIN_RULE_SEEDS", "1")))


class RandomRules(ModelingCase):
    def check(self, world, seed, rules):
        model = imported(written(random_model(seed, world, rules))).Random
        random = np.random.default_rng(seed)
        edges, settings = [], {}
        if world == "network":
            edges = [(a, b, 1) for a in range(60) for b in range(a) if b == a - 1 or random.random() < 0.05]
            settings["contacts"] = written("".join(f"{a} {b}\n" for a, b, _ in edges), "edges.txt")
        try:
            sim = sk.Sim(model, seed=seed, **settings)
        except sk.ModelError as error:
            if seed > 0 and "at most" in error.reason:
                self.skipTest("a rule is too large")
            raise
        table = sim.agents[["id"]]
        for column in ("i", "a", "heading_x", "heading_y"):
            is_whole = column == "i" or world == "lattice"
            table[column] = random.integers(-5, 6, len(table)) if is_whole else random.uniform(-5, 5, len(table))
        sim.update(table.assign(flag=random.integers(0, 2, len(table))))
        self.compare_with_python(model, sim, 2, edges)

    def check_seeds(self, world, rules=7):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                self.check(world, seed, rules)

    def test_in_a_periodic_square(self):
        self.check_seeds("periodic")

    def test_in_a_cube_with_walls(self):
        self.check_seeds("walls")

    def test_on_a_network(self):
        self.check_seeds("network")

    def test_with_the_usual_optimisation(self):
        with mock.patch.dict(os.environ, SKEIN_CFLAGS=""):
            self.check("periodic", 0, rules=2)

    def test_on_a_lattice(self):
        self.check_seeds("lattice")
