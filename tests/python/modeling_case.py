"""What the tests of models in Python share."""

import importlib.util
import itertools
import os
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import plain

import skein as sk

SOURCE = Path(__file__).resolve().parents[2]
EXAMPLES = SOURCE / "examples/python"
numbers = itertools.count()


def imported(path):
    spec = importlib.util.spec_from_file_location(f"model{next(numbers)}", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class ModelingCase(unittest.TestCase):
    """A class's tests share a folder and a cache."""

    flags = "-O0"  # which compiles several times as fast

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="skein-test-")
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        environment = mock.patch.dict(os.environ, SKEIN_CACHE=str(cls.folder / "cache"), SKEIN_CFLAGS=cls.flags)
        environment.start()
        cls.addClassCleanup(environment.stop)

    def file(self, text, name=None):
        path = self.folder / (name or f"model{next(numbers)}.py")
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def compare_with_python(self, model, sim, steps, edges=(), tolerance=1e-9, **settings):
        """Each step starts from the engine's state, so that rounding does not add up."""
        world = plain.World(model, sim.agents, edges, **settings)
        for _ in range(steps):
            world.step()
            sim.run(1)
            found, expected = sim.agents, pd.DataFrame(world.rows())
            self.assertEqual(list(found["id"]), list(expected["id"]))
            for column in set(expected) & set(found):
                has_it = expected[column].notna()
                np.testing.assert_allclose(found[column][has_it].astype(float), expected[column][has_it].astype(float),
                                           rtol=tolerance, atol=tolerance, err_msg=f"{column} at step {sim.step}")
            world.load(found)
            for name, value in world.metrics().items():
                np.testing.assert_allclose(sim.metrics[name], value, rtol=tolerance, atol=tolerance, err_msg=name)
