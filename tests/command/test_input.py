"""Tables of agents and scenario files, as people save them."""

import os
import shutil

from common import MODELS, ODDITY, SOURCE, Case, read, rows, sets, write

CLEAN = "id,x,y,vx,vy\n7,1.5,2.25,0.5,-1\n9,30,4.75,0,1\n"
TRACKS = "frame,animal,x,y\n1,1,0,0\n1,2,5,5\n2,1,1,2\n2,2,5,6\n3,1,4,6\n"


class Tables(Case):
    def load(self, content, *options, model="boids"):
        done = self.skein("run", model, "--init", write("in.txt", content), "--steps", 0, "--out", "out.csv", *options)
        return read("out.csv").decode(), done.stderr

    def test_dialects_read_as_the_clean_file(self):
        for content, *options in [
            [CLEAN.replace(",", ";").replace(".", ",")], [CLEAN.replace(",", "\t")], [CLEAN.replace(",", "   ")],
            [CLEAN.replace(",", ", ")], ["\ufeff" + CLEAN], [CLEAN.encode("utf-16")], [("\ufeff" + CLEAN).encode("utf-16-be")],
            [CLEAN.replace("\n", "\r\n")], [CLEAN.replace("\n", "\r")], [CLEAN.rstrip()], [CLEAN.replace("\n", "\n,,,,\n\n")],
            ["Geese, May 2020\n# by the lake\n" + CLEAN], ["sep=;\n" + CLEAN.replace(",", ";")], ["# " + CLEAN.replace(",", "\t")],
            ['"id","x","y","vx","vy"\n"7","1.5","2.25","0.5","-1"\n"9","30","4.75","0","1"\n'],
            ['note,VY,Vx,Y (mm),x/mm,ID\n"a, ""b""\nc",1,0,4.75,30,9.0e+00\n\xe9,-1,.5,2.25,+1.5,7\n'.encode("latin-1")],
            [CLEAN.split("\n", 1)[1], "--columns", "id=1,x=2,y=3,vx=4,vy=5"], [CLEAN.replace("id,x", "bird,east"), "--columns", "id=bird,x=east"],
        ]:
            with self.subTest(content):
                self.assertEqual(self.load(content, *options)[0], CLEAN)
        self.skein("run", "boids", "--init", "-", "--steps", 0, "--out", "piped.csv", input=CLEAN)
        self.assertEqual(read("piped.csv").decode(), CLEAN)

    def test_frames_headings_scale_and_flip(self):
        frame = ["--columns", "id=animal", "--frame", 2]
        self.assertEqual(self.load(TRACKS, *frame)[0], "id,x,y,vx,vy\n1,1,2,3,4\n2,5,6,0,1\n")
        self.assertEqual(self.load(TRACKS, *frame, "--scale", 2, "--flip", "y")[0], "id,x,y,vx,vy\n1,2,12,6,-8\n2,10,4,0,-2\n")
        self.assertIn("headings in degrees", self.load("x,y,heading\n1,1,180\n")[1])
        self.assertAlmostEqual(float(rows("out.csv")[0]["vx"]), -1)

    def test_it_tells_what_it_skipped_filled_in_and_wrapped(self):
        out, remarks = self.load(CLEAN + "10,NaN,1,0,1\n11,,1,0,1\n12,2,2,NaN,\n", "--set", "size=20")
        for words in ("3 agents", "skipped 2 row", "1 agent(s) have no velocity", "wrapped 1"):
            self.assertIn(words, remarks)
        self.assertIn("\n9,10,4.75,", out)

    def test_a_label_may_start_like_a_comment(self):
        out, remarks = self.load("colour,id,x,y\n#ff0000,1,1,2\n# blue,2,3,4\n# a note, with, some, commas\nred,3,5,5\n")
        self.assertEqual([line[0] for line in out.split()[1:]], ["1", "3"])
        self.assertIn("skipped 1 row(s) that are marked as comments", remarks)
        self.assertIn("precision=double", self.load("x,y\n500000.12,1\n500000.25,2\n")[1])
        self.assertIn("not converted", self.load("x (mm),y (mm),vx (m/s),vy (m/s)\n1,2,3,4\n")[1])

    def test_doubt_stops_it_with_the_line_and_column(self):
        for content, *words in [
            (CLEAN + "7,1,1,0,1\n", "line 4", "also on line 2"), (CLEAN + "8,1,far,0,1\n", "line 4, column 3", "'far'"),
            (CLEAN + "8,1,inf,0,1\n", "line 4, column 3"), (CLEAN + "8,1\n", "line 4"),
            (CLEAN + "#N/A,1,1,0,1\n", "line 4"), (CLEAN + "#DIV/0!,1,1,0,1\n", "line 4"), (CLEAN + "8.5,1,1,0,1\n", "no id"),
            (CLEAN + '8,"1,1,0,1\n', "quote"), ("x\ty\n1,234\t5\n", "--decimal"), ("x;y\n1,5;2\n1.5;2\n", "line 3"),
            (TRACKS, "frames 1, 2, 3"), ("id,lon,lat\n1,8.5,47.3\n", "project"), ("1,2,3\n4,5,6\n", "--columns"),
            ("id,x,y\n", "no agents"), ("", "in.txt"), ("x,x,y\n1,2,3\n", "columns 1 and 2"), ("x/m,y/mm\n1,2\n", "units"), ("x,y\n" + "1" * 2**21, "line 2"),
        ]:
            with self.subTest(content[:60]):
                self.refused(["run", "boids", "--init", write("in.txt", content), "--out", "out.csv"], *words)
        self.assertEqual(os.listdir(), ["in.txt"])

    def test_every_model_reads_back_what_it_wrote(self):
        for model in [*MODELS, ODDITY]:
            self.skein("run", model, "--steps", 5, "--out", "first.csv")
            self.assertEqual(self.load(read("first.csv"), *sets(size=200), model=model)[0], read("first.csv").decode())


class Scenarios(Case):
    PLAIN = "model = boids\nsteps = 5\n[parameters]\nsize = 50.5\n[input]\ninit = data/in.csv\n[output]\nout = end.csv\n"

    def test_habits_are_forgiven_and_paths_follow_the_file(self):
        os.makedirs("study/data")
        wanted = self.hash("boids", "--init", write("study/data/in.csv", CLEAN), "--steps", 5, *sets(size=50.5))
        for content in [self.PLAIN, self.PLAIN.encode("utf-16"), "\ufeff" + self.PLAIN.replace("\n", "\r\n"), self.PLAIN.replace("\n", "\r"),
                        self.PLAIN.replace("\n", " ; why\n  "), self.PLAIN.replace("50.5", "50,5").replace("steps", "Steps").replace("/", "\\"),
                        "# " + "long " * 100 + "\n" + self.PLAIN.replace("boids", '"boids"')]:
            with self.subTest(content[:60]):
                self.assertEqual(self.hash(write("study/s.ini", content)), wanted)
                os.remove("study/end.csv")
        self.assertEqual(self.summary("run", "study/s.ini", "--set", "size=60")["parameters"]["size"], 60)

    def test_mistakes_name_their_line(self):
        for content, *words in [("model = boids\n\nvison = 3\n", "line 3", "'vision'"), ("model = boids\nsteps = 1\nsteps = 2\n", "twice"),
                                ("model = boids\nspeed = abc\n", "line 2", "'abc'"), ("model = boids\nagents = 1.000\n", "line 2", "thousands"),
                                ("steps = 1\n", "no model"), ("model = boids\n[outptu]\nout = a.csv\n", "'output'"), ("model = boids\nsteps\n", "line 2")]:
            self.refused(["run", write("s.ini", content)], *words)

    def test_the_examples_run(self):
        shutil.copytree(SOURCE / "examples", "examples")
        for name, output in [("flock", "flock.png"), ("torus", "torus.html"), ("tracks", "tracks-end.csv")]:
            self.skein("run", f"examples/{name}.ini", "--steps", 10)
            self.assertTrue(read(f"examples/{output}"))
