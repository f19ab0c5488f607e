"""The built-in models against the values that docs/models.md gives, and their corners."""

import collections
import math
import shutil
import statistics

from common import BUILD, Case, rows, sets


class Expected(Case):
    def mean(self, model, columns, replicates, steps, *options):
        shutil.rmtree("sweep", ignore_errors=True)
        self.call(["mkdir", "sweep"])
        self.skein("sweep", model, "--replicates", replicates, "--steps", steps, "--out", "sweep/t.csv", *options)
        return [statistics.mean(float(row[column]) for row in rows("sweep/t.csv")) for column in columns]

    def near(self, got, wanted, slacks):
        for value, target, slack in zip(got, wanted, slacks, strict=True):
            self.assertAlmostEqual(value, target, delta=slack)

    def test_boids(self):
        self.near(self.mean("boids", ["mean_mean_neighbors"], 1, 100, *sets(agents=80000, size=400)), [40.2], [0.3])

    def test_vicsek(self):
        for agents, size, orders in [(100, 5, [.953, .819, .620, .367, .138]), (400, 10, [.946, .790, .584, .286, .065])]:
            for noise, order in enumerate(orders, 1):
                self.near(self.mean("vicsek", ["mean_polarization"], 5, 6000, "--burn-in", 3000, *sets(agents=agents, size=size, noise=noise)), [order], [0.04])
        self.near(self.mean("vicsek", ["mean_polarization"], 2, 300, *sets(agents=10000, noise=2 * math.pi)), [math.sqrt(math.pi / 40000)], [0.001])

    def test_couzin(self):
        for orientation, attraction, wanted in [(0, 14, [.16, .19]), (1, 14, [.10, .88]), (3, 14, [.91, .03]), (12, 10, [.999, .03])]:
            self.near(self.mean("couzin", ["mean_polarization", "mean_rotation"], 4, 5000, "--burn-in", 2500,
                                *sets(orientation=orientation, attraction=attraction)), wanted, [0.06, 0.06])

    def test_schelling(self):
        small = sets(size=40, agents=1000, radius=1, min_alike=3)
        for options, steps, happy, deviation in [(small, 3, .845, .014), (small, 20, .998, .002), ([], 2, .897, .004)]:
            self.near(self.mean("schelling", ["happy"], 30, steps, *options, *sets(update="sequential")), [happy], [0.8 * deviation])

    def test_wolf_sheep(self):
        for steps, wanted, deviations in [(10, [3890, 1600, 3280], [110, 69, 89]), (30, [715, 4941, 6604], [77, 160, 180]), (100, [1323, 2562, 6598], [160, 250, 270])]:
            self.near(self.mean("wolf-sheep", ["sheep", "wolves", "grass"], 30, steps), wanted, [0.8 * each for each in deviations])

    def test_sir_reaches_the_final_size_of_theory(self):
        for beta, share in [(0.15, 0.5828), (0.2, 0.7968), (0.3, 0.9405)]:
            self.near(self.mean("sir", ["recovered"], 4, 5000, *sets(mixing="well", beta=beta, agents=20000, infected=40)), [20000 * share], [350])


class Corners(Case):
    def test_a_full_lattice(self):
        for agents in (1, 99, 100):
            for update in ("synchronous", "sequential"):
                run = self.summary("run", "schelling", *sets(size=10, agents=agents, min_alike=99, update=update), "--out", "end.csv")
                end = rows("end.csv")
                self.assertEqual((run["metrics"]["happy"], len({(row["x"], row["y"]) for row in end})), (0, agents))
                self.assertEqual(collections.Counter(row["species"] for row in end)["red"], (agents + 1) // 2)

    def test_extinction_ends_the_run(self):
        run = self.summary("run", "wolf-sheep", *sets(sheep=0), "--out", "end.csv", "--record", "r.html")
        self.assertEqual((run["agents"], run["metrics"]["wolves"], rows("end.csv")), (0, 0, []))
        self.assertLess(run["steps"], 30)

    def test_walls_hold(self):
        self.skein("run", "boids", *sets(agents=500, size=20, boundary="walls", speed=7, dim=3), "--out", "end.csv")
        self.assertTrue(all(0 <= float(row[axis]) <= 20 for row in rows("end.csv") for axis in "xyz"))

    def test_meals_equal_prey_eaten_at_every_step(self):
        arguments = [BUILD / "examples/predator.so", *sets(agents=600, hawks=150, size=40, gain=30), "--steps", 80]
        run = self.summary("run", *arguments, "--record", "all.csv", "--every", 1, "--metrics", "metrics.csv")
        alive = {"bird": collections.defaultdict(set), "hawk": collections.defaultdict(set)}
        for row in rows("all.csv"):
            alive[row["species"]][int(row["step"])].add(row["id"])
        meals = {0: 0} | {int(row["step"]): float(row["meals"]) for row in rows("metrics.csv")}
        for step in range(80):
            self.assertEqual(meals[step + 1] - meals[step], len(alive["bird"][step] - alive["bird"][step + 1]))
        self.assertGreater(meals[80], 300)
        for species in alive.values():
            self.assertTrue(set().union(*species.values()) - species[0], "none was born")
        self.assertTrue(alive["hawk"][0] - alive["hawk"][80], "no hawk starved")
        self.assertEqual(self.hash(*arguments, "--threads", 3, "--checked"), run["hash"])
