"""What the tests of the package share. They run as well with an installed wheel as with a build."""

import atexit
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
import warnings
from pathlib import Path

import pandas as pd

from skein import _paths

SOURCE = Path(__file__).resolve().parents[2]
SAMPLER = SOURCE / "tests/python/sampler.c"

os.environ.update(SKEIN_CACHE=tempfile.mkdtemp(prefix="skein-cache-"), SKEIN_CFLAGS="-O0", MPLBACKEND="agg")
atexit.register(shutil.rmtree, os.environ["SKEIN_CACHE"])


def command(*arguments, **settings):
    """What the command prints as JSON."""
    sets = [f"--set={key}={value}" for key, value in settings.items()]
    done = subprocess.run([_paths.COMMAND, *map(str, arguments), *sets, "--json"], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def read_csv(path, **options):
    return pd.read_csv(path, float_precision="round_trip", **options)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


class Case(unittest.TestCase):
    """Each test runs in an empty folder of its own, and fails on a warning of the package's that it does not expect."""

    def setUp(self):
        folder = tempfile.mkdtemp(prefix="skein-test-")
        self.addCleanup(shutil.rmtree, folder)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder)
        catcher = warnings.catch_warnings()
        catcher.__enter__()
        self.addCleanup(catcher.__exit__)
        warnings.filterwarnings("error", module=r"skein\.|test_")

    def same(self, left, right, **options):
        pd.testing.assert_frame_equal(left.reset_index(drop=True), right.reset_index(drop=True),
                                      **{"check_dtype": False, "check_exact": True, **options})

    def python(self, script):
        """Runs a script in an interpreter of its own, which must end well and quietly. Gives what it prints."""
        done = subprocess.run([sys.executable, "-W", "ignore", "-c", script], capture_output=True, text=True,
                              timeout=280, check=False)
        self.assertEqual((done.returncode, done.stderr), (0, ""), done.stderr)
        return done.stdout
