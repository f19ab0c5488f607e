"""`skein-mpi` against one process."""

import os

from common import BUILD, ODDITY, Case, read, sets, write

FILES = ["end.csv", "end.png", "m.csv", "t.xyz", "t.html", "t_frames/000000020.vtp"]
OUTPUTS = ["--out", "end.csv", "--out", "end.png", "--metrics", "m.csv", "--every", 10, "--record", "t.xyz", "--record", "t.html", "--record", "t.pvd"]


class Ranks(Case):
    def outcome(self, *arguments, ranks=None):
        run = self.summary(*arguments, "--steps", 20, "--burn-in", 3, "--threads", 1 + (ranks == 2), *OUTPUTS, ranks=ranks)
        files = [read(name) for name in FILES]
        for name in FILES:
            os.remove(name)
        return [run[key] for key in ("hash", "agents", "metrics", "means")], files

    def same(self, case, counts):
        wanted = self.outcome("run", *case)
        for ranks in counts:
            with self.subTest(case=case, ranks=ranks):
                self.assertTrue(self.outcome("run", *case, ranks=ranks) == wanted)

    def test_the_same_bits_and_files(self):
        self.same(["boids", *sets(agents=30000)], [1, 2, 3, 4])
        self.same(["boids", *sets(dim=3, precision="double", agents=3000)], [2, 3, 4])
        self.same([ODDITY], [2, 3, 4])
        for case in [["vicsek", *sets(width=80, height=9, boundary="walls")], ["sir", *sets(speed=30)], ["sir", *sets(dim=3)],
                     ["boids", *sets(agents=2000, boundary="open", speed=9)], ["boids", *sets(agents=2, size=20)], [BUILD / "examples/my_flock.so"]]:
            self.same(case, [3])

    def test_a_table_is_shared_out(self):
        self.skein("run", "boids", *sets(agents=500), "--steps", 2, "--record", "tracks.csv")
        write("bare.csv", "x,y\n" + "".join(f"{i * 7 % 40 - 9},{i * 3 % 50}\n" for i in range(300)))
        self.same(["boids", "--init", "tracks.csv", "--columns", "frame=step", "--frame", 1, "--flip", "y"], [3])
        self.same(["sir", "--init", "bare.csv"], [3])
        named = "".join(f"{frame},fish {i},{5 * i + frame},{i % 7}\n" for frame in (0, 1) for i in [*range(40), *[3] * frame])
        self.same(["boids", "--init", write("named.csv", "frame,id,x,y\n" + named), "--frame", 0], [3])

    def test_checkpoints_pass_between_rank_counts(self):
        for case in ([ODDITY], ["sir"]):
            self.skein("run", *case, "--steps", 5, "--burn-in", 1, "--checkpoint", "c")
            for steps, ranks in [(10, 3), (15, 2), (20, None), (25, 4)]:
                last = self.summary("resume", "c", "--steps", steps, "--checkpoint", "c", ranks=ranks)
            whole = self.summary("run", *case, "--steps", 25, "--burn-in", 1)
            self.assertEqual((last["hash"], last["means"]), (whole["hash"], whole["means"]))

    def test_an_error_anywhere_ends_all_with_one_message(self):
        for arguments, words, status in [
            (["schelling"], "lattice", 2), (["boids", *sets(update="sequential")], "take turns", 2), (["boids", *sets(nearest=3)], "nearest", 2),
            (["sir", *sets(mixing="well")], "'mix'", 2), (["boids", *sets(agents=9, size=14)], "below the radius", 2),
            ([ODDITY, *sets(vice="meddle")], "aimed only", 2), ([ODDITY, *sets(vice="litter")], "no agents", 2),
            ([ODDITY, *sets(vice="local-metric")], "differ", 2), ([ODDITY, *sets(vice="fail", agents=200)], 'said "no"', 1),
            (["boids", "--record", "nowhere/t.csv"], "nowhere", 1), (["boids", "--steps", 500, "--metrics", "/dev/full"], "No space", 1),
            (["boids", "--init", write("twice.csv", "id,x,y\n1,1,1\n2,50,50\n1,3,3\n")], "also on line", 2), (["boids", "--nonsense"], "nonsense", 2),
        ]:
            with self.subTest(arguments):
                self.assertEqual(self.refused(["run", *arguments], words, status=status, ranks=3).stderr.count(words), 1)

    def test_a_sweep_gives_the_same_table(self):
        sweep = ["sweep", "wolf-sheep", "--vary", "wolves=10:50:10", "--replicates", 4, "--steps", 10]
        self.skein(*sweep, "--out", "one.csv")
        self.skein(*sweep, "--out", "many.csv", "--shard", "1/4")
        self.assertEqual(self.summary(*sweep, "--out", "many.csv", "--threads", 2, ranks=3), {"runs": 20, "done": 20, "earlier": 5, "failed": 0})
        self.assertEqual(read("one.csv"), read("many.csv"))
