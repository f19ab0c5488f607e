"""Neighbour queries against brute force."""

import itertools
import math

import numpy as np
import pandas as pd
from case import Case

import skein as sk


def by_brute_force(points, ids, periods, radius, nearest, around):
    rows = []
    owners = sorted(zip(ids, points.tolist())) if around is None else enumerate(around)
    for owner, center in owners:
        offsets = np.abs(points - center)
        offsets = np.where(periods, np.minimum(offsets, periods - offsets), offsets)
        found = sorted(zip((offsets**2).sum(axis=1), ids))
        found = [(owner, id, math.sqrt(square)) for square, id in found
                 if (radius is None or square <= radius**2) and (around is not None or id != owner)]
        rows += found[:nearest]
    return pd.DataFrame(rows, columns=["id" if around is None else "center", "neighbor", "distance"])


class Neighbors(Case):
    def test_answers_are_exact_and_in_order(self):
        random = np.random.default_rng(1)
        for dim, count in itertools.product((2, 3), (1, 9, 150)):
            points, places = (random.integers(16, size=(rows, dim)) / 2 for rows in (count, 20))  # with many ties
            ids = 3 * random.permutation(count)
            periods = 8 * random.integers(2, size=dim)
            index = sk.Index(np.asfortranarray(points), ids, periodic=periods, threads=2)
            for (radius, nearest), around in itertools.product([(1.5, None), (None, 4), (None, 60), (1, 2), (0, None)],
                                                               [None, places]):
                self.same(index.neighbors(radius, nearest=nearest, around=around),
                          by_brute_force(points, ids, periods, radius, nearest, around))

    def test_a_simulation_has_its_own_box_and_ids(self):
        for model, settings, periods in [("vicsek", {"agents": 80, "width": 5, "height": 3}, [5, 3]),
                                         ("boids", {"agents": 80, "size": 9, "dim": 3, "boundary": "walls"}, [0] * 3),
                                         ("wolf-sheep", {"sheep": 40, "wolves": 9, "size": 12}, [0, 0])]:
            sim = sk.Sim(model, **settings)
            sim.run(5)
            points = sim.agents.filter(["x", "y", "z"]).to_numpy(float)
            self.same(sim.neighbors(2, nearest=5),
                      by_brute_force(points, sim.agents["id"], np.array(periods), 2, 5, None), check_exact=False)

    def test_one_place_no_places_and_no_points(self):
        index = sk.Index([[0, 0], [3, 4]])
        self.assertEqual(index.neighbors(nearest=9, around=(3, 0)).values.tolist(), [[0, 0, 3], [0, 1, 4]])
        self.assertEqual(len(index.neighbors(1, around=np.empty((0, 2)))), 0)
        empty = sk.Index(np.empty((0, 3)))
        self.assertEqual((len(empty.neighbors(1)), len(empty.neighbors(nearest=1, around=(1, 2, 3)))), (0, 0))

    def test_distances_too_large_to_square(self):
        index = sk.Index([[-1e300, 0], [0, 0], [1e300, 1e300]])
        self.assertEqual(list(index.neighbors(nearest=5)["neighbor"]), [1, 2, 0, 2, 0, 1])

    def test_faults_are_named(self):
        index = sk.Index([[0, 0], [3, 4]])
        for words, action in {
            "2 or 3 columns": lambda: sk.Index([1, 2]),
            "id 1 has a coordinate that is not finite": lambda: sk.Index([[0, 0], [np.nan, 0]]),
            "ids must be 1 whole": lambda: sk.Index([[0, 0]], [1, 2]),
            "the box's sides": lambda: sk.Index([[0, 0]], periodic=True),
            "period along x": lambda: sk.Index([[0, 0]], periodic=-1),
            "give a radius": index.neighbors,
            "0 or more": lambda: index.neighbors(np.nan),
            "nearest is 0": lambda: index.neighbors(nearest=0),
            "a place is 2 numbers": lambda: index.neighbors(1, around=[1, 2, 3]),
            "centre 0 has a coordinate": lambda: index.neighbors(1, around=[1, np.inf]),
        }.items():
            self.assertRaisesRegex(sk.InputError, words, action)
