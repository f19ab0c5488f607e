"""What `skein bench` reports, at sizes too small to say anything about speed."""

import json

from common import Case, write

TINY = ["bench", "--quick", "--sizes", 5000, "--time", 0.001]


class Bench(Case):
    def test_figures_hashes_and_the_page(self):
        results = self.summary(*TINY, "--threads", "2,3", "--report", "r.html")
        strong = [figure for figure in results["figures"] if figure["kind"] == "strong"]
        self.assertEqual((len(strong), len({figure["hash"] for figure in strong}), results["hashes_agree"]), (18, 6, True))
        self.assertAlmostEqual(strong[2]["efficiency"], strong[2]["updates_per_second"] / strong[0]["updates_per_second"] / 3)
        self.assertEqual([figure["size"] for figure in results["figures"] if figure["kind"] == "weak"][:3], [5000, 10000, 15000])
        self.assertTrue(all(0 < each["serial_share"] <= 1 <= each["work_over_critical_path"] for each in results["projections"]))
        self.assertEqual(self.browse("r.html", 'return [$("h2").textContent, $("svg").querySelectorAll("circle").length];'), ["Strong scaling", 18])

    def test_a_comparison_tells_differences_from_noise(self):
        options = [*TINY, "--workloads", "jobs", "--threads", 2]
        old = self.summary(*options)
        old["machine"]["cpu"] = "<b>abacus"
        for figure, (factor, spread) in zip(old["figures"], [(1e-6, 0), (1e6, 0), (1, 1e3)]):
            figure.update(updates_per_second=figure["updates_per_second"] * factor, spread=spread)
        new = self.summary(*options, "--compare", write("old.json", json.dumps(old)), "--report", "r.html")
        self.assertEqual([figure["old"]["verdict"] for figure in new["figures"][:3]], ["faster", "slower", "within the noise"])
        self.assertIn("<b>abacus", self.browse("r.html", "return document.body.innerText;"))
        self.assertIn("Beside <b>abacus", self.skein(*options, "--compare", "old.json").stdout)
        self.refused([*options, "--compare", write("junk.json", "[1,")], "junk.json")
        self.refused(["bench", "--workloads", "flock"], "'flocking'")

    def test_caches_and_placements_follow_the_machine(self):
        machine = {"HWLOC_SYNTHETIC": "pack:2 l3:1(size=1MB) l2:2(size=64kB) l1d:1(size=8kB) core:1 pu:2"}
        figures = self.summary("bench", "--quick", "--time", 0.001, "--workloads", "chain", "--threads", 1, env=machine)["figures"]
        self.assertEqual([round(figure["bytes"] / 4000) for figure in figures if figure["kind"] == "sizes"][:6], [1, 4, 8, 32, 125, 500])
        if self.summary("topology", env=machine)["default_threads"] >= 4:  # or a quota leaves no choice
            self.assertEqual([figure["placement"] for figure in figures if figure["kind"] == "placement"], ["compact", "spread", "smt"])
