"""What the tests of models in Python share."""

import importlib.util
import itertools
import sys
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import plain
from case import Case

numbers = itertools.count()


def imported(path):
    spec = importlib.util.spec_from_file_location(f"model{next(numbers)}", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def written(text, name=None):
    path = Path(name or f"model{next(numbers)}.py").absolute()
    path.write_text(textwrap.dedent(text), encoding="utf-8")
    return path


class ModelingCase(Case):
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
