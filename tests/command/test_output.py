"""Trajectories, pictures and pages, read back by ASE, VTK and Chromium."""

import os
from xml.etree import ElementTree

import ase.io
from common import MODELS, ODDITY, Case, rows, sets
from vtkmodules.vtkIOImage import vtkPNGReader
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

SCENE = """const lit = () => { const c = $("#scene"), d = c.getContext("2d").getImageData(0, 0, c.width, c.height).data;
    return d.reduce((sum, value, i) => sum + (i % 4 < 3 && value > 100 ? i % 1009 : 0), 0); };"""


class Files(Case):
    def test_three_formats_hold_the_same_frames(self):
        for case in [["boids", *sets(agents=50, dim=3, precision="double")], ["couzin"], ["wolf-sheep", *sets(size=20, sheep=60, wolves=9)], [ODDITY, *sets(agents=80)]]:
            self.skein("run", *case, "--steps", 6, "--every", 3, "--record", "t.csv", "--record", "t.xyz", "--record", "a & b.pvd", "--out", "end.csv")
            long, listed = rows("t.csv"), ElementTree.parse("a & b.pvd").findall(".//DataSet")
            self.assertEqual([{key: row[key] for key in row if key != "step"} for row in long if row["step"] == "6"], rows("end.csv"))
            for step, atoms, entry in zip((0, 3, 6), ase.io.read("t.xyz", ":"), listed, strict=True):
                reader = vtkXMLPolyDataReader()
                reader.SetFileName(entry.get("file"))
                reader.Update()
                cloud, frame = reader.GetOutput(), [row for row in long if row["step"] == str(step)]
                self.assertEqual((atoms.info["Time"], entry.get("timestep"), len(atoms), cloud.GetNumberOfVerts()), (step, str(step), len(frame), len(frame)))
                for i, row in enumerate(frame):
                    self.assertEqual({atoms.arrays["id"][i], cloud.GetPointData().GetArray("id").GetValue(i)}, {int(row["id"])})
                    for axis, name in enumerate("xyz"):
                        self.assertEqual(atoms.positions[i][axis], float(row.get(name, 0)))
                        self.assertAlmostEqual(cloud.GetPoint(i)[axis], float(row.get(name, 0)), 5)
                    if "vx" in row:
                        self.assertEqual(atoms.arrays["velo"][i][1], float(row["vy"]))
                    if "energy" in row:
                        self.assertEqual(cloud.GetPointData().GetArray("energy").GetValue(i), float(row["energy"]))

    def test_every_model_has_a_picture(self):
        for model in MODELS:
            self.skein("run", model, "--steps", 3, "--out", "p.png")
            reader = vtkPNGReader()
            reader.SetFileName("p.png")
            reader.Update()
            darkest, brightest = reader.GetOutput().GetScalarRange()
            self.assertTrue(darkest < 20 and brightest > 200 and max(reader.GetOutput().GetDimensions()) == 1200)


class Pages(Case):
    def test_every_model_plays(self):
        for model in MODELS:
            self.skein("run", model, "--steps", 30, "--record", "r.html")
            first, later, title = self.browse("r.html", SCENE + 'const first = lit(); await pause(400); return [first, lit(), $("#title").textContent];')
            self.assertTrue(0 < first != later > 0 and title == model)

    def test_the_controls(self):
        self.skein("run", "couzin", "--steps", 400, "--record", "r.html", "--metrics", "m.csv")
        facts, reading, pictures, moved = self.browse("r.html", SCENE + """
            $("#scrub").value = 100; $("#scrub").oninput(); await pause(200);
            const facts = $("#facts").textContent, reading = $("figcaption b").textContent, pictures = [lit()], scene = $("#scene");
            for (const act of [() => scene.dispatchEvent(new WheelEvent("wheel", {deltaY: -200, clientX: 300, clientY: 300})),
                               () => scene.onpointermove({buttons: 1, movementX: 90, movementY: 0}), () => $("#reset").click()]) {
              act(); await pause(50); pictures.push(lit());
            }
            $("#speed").value = 4; $("#play").click(); await pause(1000);
            return [facts, reading, pictures, $("#scrub").value - 100];""")
        self.assertIn("step 100", facts)
        self.assertAlmostEqual(float(reading), float(rows("m.csv")[100]["polarization"]), 2)
        self.assertTrue(len(set(pictures)) == 3 and pictures[0] == pictures[3] and 80 < moved < 110)

    def test_a_crowd_is_sampled(self):
        self.skein("run", "boids", "--agents", 100000, "--steps", 200, "--record", "r.html")
        self.assertLess(os.path.getsize("r.html"), 36e6)
        self.assertIn("sample", self.browse("r.html", 'return $("#sample").textContent;'))

    def test_a_models_names_stay_text(self):
        self.skein("run", ODDITY, "--steps", 2, "--record", "r.html", "--metrics", "m.csv")
        self.skein("sweep", ODDITY, "--steps", 2, "--vary", "agents=10,20", "--out", "s.csv", "--report", "s.html")
        self.assertEqual(list(rows("m.csv")[0]), ["step", "'=luck, <b>\"total\""])
        for page in ("r.html", "s.html"):
            title, caption = self.browse(page, 'return [$("h1").textContent, $("figure").textContent];')
            self.assertTrue("</script><b>oddity" in title and '=luck, <b>"total"' in caption)
