"""`skein sweep`."""

import glob
import os
import signal
import statistics

from common import ODDITY, Case, read, rows, sets, wait_for, write

SMALL = ["sweep", "vicsek", "--agents", 50, "--steps", 40]
GRID = [*SMALL, "--vary", "noise=0.1:0.3:0.1", "--vary", "move=backward,forward", "--replicates", 2]


def journalled():
    return sum(read(path).count(b"\n") for path in glob.glob("*.runs/*.journal"))


class Sweeps(Case):
    def test_the_table_is_tidy_and_each_row_repeats(self):
        self.assertIn("12 runs", self.skein(*GRID, "--dry-run").stdout)
        for threads in (1, 3):
            self.skein(*GRID, "--burn-in", 10, "--threads", threads, "--out", f"{threads}.csv")
        table = rows("1.csv")
        self.assertEqual(read("1.csv"), read("3.csv"))
        self.assertEqual([(row["run"], row["noise"], row["move"]) for row in table[8:]],
                         [("8", "0.3", "backward"), ("9", "0.3", "backward"), ("10", "0.3", "forward"), ("11", "0.3", "forward")])
        self.assertEqual(len({row["seed"] for row in table}), 12)
        row = table[7]
        self.assertEqual(self.hash(*SMALL[1:], "--seed", row["seed"], *sets(noise=row["noise"], move=row["move"]), "--metrics", "m.csv"), row["hash"])
        values = [float(each["polarization"]) for each in rows("m.csv")[11:]]
        for prefix, wanted in [("", values[-1]), ("mean_", statistics.mean(values)), ("var_", statistics.pvariance(values)),
                               ("m2_", statistics.mean(v**2 for v in values)), ("m4_", statistics.mean(v**4 for v in values))]:
            self.assertAlmostEqual(float(row[prefix + "polarization"]), wanted, 12)

    def test_designs_as_people_save_them(self):
        tables = set()
        for i, (content, *options) in enumerate([
            ["noise,speed\n1.5,0.25\n2,0.5\n"], ["\ufeffMy design\r\nNoise;Speed\r\n1,5;0,25\r\n;\r\n2;0,5"], [",noise,speed\n0,1.5,0.25\n1,2,0.5\n"],
            ["# noise speed\n1.5e+00 2.5e-01\n2.0e+00 5.0e-01\n"], ["1.5 0.25\n2 0.5\n", "--design-columns", "noise,speed"], ["noise\tspeed\n1.5\t.25\n2\t.5\n".encode("utf-16")],
        ]):
            self.skein(*SMALL, "--design", write("d.txt", content), *options, "--vary", "radius=1,2", "--out", f"{i}.csv")
            tables.add(read(f"{i}.csv"))
        self.assertEqual(len(tables), 1)
        self.assertEqual([(row["noise"], row["speed"], row["radius"]) for row in rows("0.csv")][1:3], [("1.5", "0.25", "2"), ("2", "0.5", "1")])

    def test_mistakes_stop_it_before_the_first_run(self):
        for options, words in [(["--vary", "nois=1,2"], "'noise'"), (["--vary", "noise=1,x"], "'x'"), (["--vary", "noise=3:1:1"], "do not lead"),
                               (["--vary", "noise=0:1:1e-9"], "at most"), (["--vary", "noise=1", "--vary", "noise=2"], "twice"), (["--shard", "4/3"], "--shard"),
                               (["--design", write("a.txt", "noise,sped\n1,2\n")], "'speed'"), (["--design", write("b.txt", "noise,speed\n1\n")], "line 2"),
                               (["--design", write("c.txt", "1 2\n")], "--design-columns"), (["--init", "absent.csv"], "absent.csv")]:
            self.refused([*SMALL, *options, "--out", "t.csv"], words)
        self.assertEqual(glob.glob("t.*"), [])

    def test_a_failed_run_is_recorded_and_the_rest_go_on(self):
        self.refused(["sweep", ODDITY, "--vary", "vice=none,fail,none", "--steps", 3, "--out", "t.csv"], "1 run(s) failed", status=1)
        self.assertEqual([(bool(row["hash"]), 'said "no"' in row["error"]) for row in rows("t.csv")], [(True, False), (False, True), (True, False)])

    def test_it_goes_on_after_a_signal_and_after_kill_9(self):
        long = [*SMALL, "--steps", 3000, "--replicates", 150]
        for number, status in [(signal.SIGKILL, -9), (signal.SIGTERM, 75), (signal.SIGKILL, -9)]:
            process, enough = self.start(*long, "--threads", 2, "--out", "t.csv"), journalled() + 6
            wait_for(lambda enough=enough: journalled() >= enough)
            process.send_signal(number)
            self.assertEqual(process.wait(), status)
            journal = glob.glob("*.runs/*.journal")[0]
            write(journal, read(journal)[:-7])  # as if it died in the middle of a write
        self.assertGreaterEqual(self.summary(*long, "--out", "t.csv")["earlier"], 9)
        self.skein(*long, "--out", "whole.csv")
        self.assertEqual(read("t.csv"), read("whole.csv"))

    def test_another_sweep_never_mixes_in(self):
        self.skein(*GRID, "--out", "t.csv")
        table = read("t.csv")
        for change in (["--seed", 2], ["--steps", 41], ["--set", "speed=1"], ["--replicates", 3], ["--burn-in", 1], ["--vary", "radius=1"]):
            self.refused([*GRID, *change, "--out", "t.csv"], "different sweep")
        self.refused([*GRID, "--out", write("mine.csv", "precious")], "exists")
        self.assertEqual((self.summary(*GRID, "--out", "t.csv")["earlier"], read("t.csv"), read("mine.csv")), (12, table, b"precious"))

    def test_shards_merge(self):
        self.skein(*GRID, "--out", "whole.csv")
        for first in (0, 1):
            shards = [self.start(*GRID, "--shard", f"{first + i}/5", "--out", f"{first}.csv") for i in range(5)]
            self.assertEqual([shard.wait() for shard in shards], [0] * 5)
            self.assertEqual((read(f"{first}.csv"), len(os.listdir(f"{first}.csv.runs"))), (read("whole.csv"), 6))

    def test_the_report_plots_means_with_bars(self):
        self.skein(*GRID, "--out", "t.csv", "--report", "r.html")
        points, bars, cells = self.browse("r.html", """const plot = $("figure");
            return [plot.querySelectorAll("circle").length, plot.querySelectorAll(".bar").length, [...plot.querySelector("table").rows[4].cells].map((c) => c.textContent)];""")
        values = [float(row["polarization"]) for row in rows("t.csv")[2:4]]
        self.assertEqual((points, bars, cells[:2]), (6, 6, ["move=forward", "0.1"]))
        self.assertAlmostEqual(float(cells[2]), statistics.mean(values), 4)
        self.assertAlmostEqual(float(cells[3]) / (statistics.stdev(values) / 2**0.5), 1, 1)
