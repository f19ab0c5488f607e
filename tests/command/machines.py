"""Made-up control groups, and where a running command's threads may run."""

import os
from pathlib import Path

from common import BUILD, write


def preloading(name):
    library = BUILD / f"tests/{name}.so"
    assert library.exists()
    return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}


def control_group(group, limits):
    """Writes version 2 files such as {"job/memory.max": 100}, and gives the environment of a process in `group`."""
    proc, mount = Path("proc", group).resolve(), Path("groups").resolve()
    for folder in (proc, mount / group):
        folder.mkdir(parents=True, exist_ok=True)
    write(proc / "cgroup", f"0::/{group}\n")
    write(proc / "mountinfo", f"30 25 0:26 / {mount} rw - cgroup2 cgroup2 rw\n")
    write(proc / "meminfo", "MemTotal: 64000000 kB\n")
    for name, value in limits.items():
        write(mount / name, f"{value}\n")
    return {**preloading("made_up_proc"), "MADE_UP_PROC": str(proc)}


def masks_of_threads(pid):
    """The main thread's comes first."""
    threads = sorted(map(int, os.listdir(f"/proc/{pid}/task")), key=lambda thread: thread != pid)
    return [os.sched_getaffinity(thread) for thread in threads]
