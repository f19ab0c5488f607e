"""Trajectories, read back by ASE and VTK."""

import os
from xml.etree import ElementTree

import ase.io
from common import ODDITY, Case, rows, sets
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader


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

    def test_a_run_that_ends_itself_records_its_last_state(self):
        last = self.summary("run", "sir", "--agents", 500, "--steps", 100000, "--every", 1000, "--record", "t.csv", "--record", "t.xyz",
                            "--record", "t.pvd", "--record", "t.png", "--out", "end.csv", "--checkpoint", "c.ck")["steps"]
        self.assertTrue(0 < last < 1000)
        self.skein("resume", "c.ck", "--record", "t.csv", "--record", "t.xyz")
        self.assertEqual([{key: row[key] for key in row if key != "step"} for row in rows("t.csv") if row["step"] != "0"], rows("end.csv"))
        self.assertEqual([atoms.info["Time"] for atoms in ase.io.read("t.xyz", ":")], [0, last])
        self.assertEqual([entry.get("timestep") for entry in ElementTree.parse("t.pvd").findall(".//DataSet")], ["0", str(last)])
        self.assertTrue(os.path.exists(f"t-{last:09}.png"))
