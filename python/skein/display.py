"""Showing a simulation: on matplotlib's axes, and as the player in a notebook."""

from __future__ import annotations

import dataclasses
import html
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._library import FilePath
from ._scenery import Box
from .errors import InputError

_MOST_ARROWS = 5000


@dataclasses.dataclass(frozen=True, repr=False)
class Player:
    """A recorded run. A notebook shows it, if it is the last value of a cell.

    Attributes:
        page: self-contained HTML.
    """

    page: str

    def save(self, path: FilePath) -> None:
        """Writes the page, for any browser."""
        Path(path).write_text(self.page, encoding="utf-8")

    def __repr__(self) -> str:
        return f"<Player of {len(self.page) / 1e6:.1f} MB; outside a notebook, .save('run.html') and open that>"

    def _repr_html_(self) -> str:
        return (f'<iframe title="Skein player" sandbox="allow-scripts allow-downloads" allowfullscreen '
                f'style="width:100%;height:600px;border:0" srcdoc="{html.escape(self.page)}"></iframe>')


@dataclasses.dataclass(frozen=True)
class Scene:
    """What a plot shows."""

    title: str
    agents: pd.DataFrame
    box: Box
    radius: float
    walls: list[tuple[float, float, float, float, float]]
    exits: list[tuple[float, float, float, float, float]]


def plot(scene: Scene, ax: Any, color: str, field_named: Callable[[str], NDArray[Any]], style: dict[str, Any]) -> Any:
    """See Sim.plot."""
    try:
        from matplotlib import pyplot
    except ImportError as fault:
        raise ImportError("plot() needs matplotlib; write('agents.png') draws without it") from fault
    ax = ax or pyplot.subplots()[1]
    agents = _with_motion(scene.agents)
    colors: dict[str, Any] = {}
    has_field = False
    for name, *ends in (each.strip().split(":") for each in color.split(",") if each):
        limits = dict(zip(("vmin", "vmax"), map(float, ends)))
        if name in agents:
            colors = {"name": name, **limits}
        else:
            _draw_field(ax, scene.box, name, _named_field(field_named, name, agents), limits)
            has_field = True
    if not colors and not has_field:
        colors = next(({"name": name} for name in ("species", "heading") if name in agents), {})
    _frame(ax, scene)
    if colors or not has_field:
        _draw_agents(ax, scene, agents, style, **colors)
    _draw_outlines(ax, scene.walls, "black")
    _draw_outlines(ax, scene.exits, "tab:green")
    return ax


def _with_motion(agents: pd.DataFrame) -> pd.DataFrame:
    if "vx" not in agents:
        return agents
    motion = {"speed": np.linalg.norm(agents.filter(["vx", "vy", "vz"]), axis=1),
              "heading": np.degrees(np.arctan2(agents["vy"], agents["vx"])) % 360}
    return agents.assign(**{name: values for name, values in motion.items() if name not in agents})


def _named_field(field_named: Callable[[str], NDArray[Any]], name: str, agents: pd.DataFrame) -> NDArray[Any]:
    try:
        return field_named(name)
    except InputError as fault:
        raise InputError(f"{fault}, nor such a column; the columns are {', '.join(agents)}") from None


def _plain(text: str) -> str:
    """matplotlib would read what stands between dollar signs as a formula."""
    return text.replace("$", r"\$")


def _frame(ax: Any, scene: Scene) -> None:
    """Shows the box, and any agents that have left an open one."""
    for axis, name in enumerate("xy"):
        corners = [scene.box.origin[axis], scene.box.origin[axis] + scene.box.size[axis]]
        low, high = np.nanmin([*corners, scene.agents[name].min()]), np.nanmax([*corners, scene.agents[name].max()])
        margin = 0.02 * (high - low) if scene.walls else 0
        shift = 0.5 if scene.box.lattice else 0
        ax.set(**{f"{name}lim": (low - margin - shift, high + margin - shift), f"{name}label": name})
    ax.set(aspect="equal", title=_plain(scene.title))


def _draw_field(ax: Any, box: Box, name: str, values: NDArray[Any], limits: dict[str, float]) -> None:
    x, y = (corner - (0.5 if box.lattice else 0) for corner in box.origin[:2])
    image = ax.imshow(values.mean(axis=0) if values.ndim == 3 else values, origin="lower", cmap="Greys",
                      extent=(x, x + box.size[0], y, y + box.size[1]), **limits)
    ax.figure.colorbar(image, ax=ax, label=_plain(name))


def _draw_agents(ax: Any, scene: Scene, agents: pd.DataFrame, style: dict[str, Any], name: str | None = None,
                 vmin: float | None = None, vmax: float | None = None) -> None:
    from matplotlib import lines

    if name is None:
        _draw_marks(ax, scene, agents, {"color": "C0", **style})
    elif isinstance(agents[name].dtype, pd.CategoricalDtype):
        keys = []
        for index, label in enumerate(agents[name].cat.categories):
            is_color = label in ("red", "blue", "green", "orange", "purple")
            color = f"tab:{label}" if is_color else f"C{index}"
            _draw_marks(ax, scene, agents[agents[name] == label], {"color": color, **style})
            keys.append(lines.Line2D([], [], color=color, marker="o", linestyle="", label=_plain(label)))
        ax.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    else:
        is_angle = name == "heading"
        marks = _draw_marks(ax, scene, agents, style)
        marks.set_array(np.ma.masked_invalid(agents[name].astype(float)))
        marks.set_cmap(style.get("cmap", "hsv" if is_angle else "viridis"))
        marks.set_clim(*((0, 360) if is_angle and vmin is None else (vmin, vmax)))
        ax.figure.colorbar(marks, ax=ax, label=_plain(name))


def _draw_marks(ax: Any, scene: Scene, agents: pd.DataFrame, style: dict[str, Any]) -> Any:
    """Discs if the agents have a size, arrows if they are few and move, and otherwise dots."""
    from matplotlib import collections

    count = len(scene.agents)
    side = np.ptp(ax.get_xlim())
    spacing = side / math.sqrt(max(count, 400))
    if "vx" in agents and not scene.radius and count <= _MOST_ARROWS:
        speed = np.hypot(agents["vx"], agents["vy"]).replace(0, 1)
        arrows = {"pivot": "middle", "units": "x", "scale": 1 / (0.6 * spacing), "width": 0.08 * spacing}
        return ax.quiver(agents["x"], agents["y"], agents["vx"] / speed, agents["vy"] / speed, **{**arrows, **style})
    diameter = 1 if scene.box.lattice else 2 * scene.radius or max(0.4 * spacing, side / 400)
    discs = collections.EllipseCollection(diameter, diameter, 0, units="xy", offsets=agents[["x", "y"]],
                                          offset_transform=ax.transData, **{"linewidths": 0, **style})
    return ax.add_collection(discs, autolim=False)


def _draw_outlines(ax: Any, segments: list[tuple[float, float, float, float, float]], color: str) -> None:
    from matplotlib import collections, patches

    lines = [((x0, y0), (x1, y1)) for x0, y0, x1, y1, radius in segments if radius == 0]
    if lines:
        ax.add_collection(collections.LineCollection(lines, colors=color), autolim=False)
    for x, y, _, _, radius in segments:
        if radius > 0:
            ax.add_patch(patches.Circle((x, y), radius, fill=False, color=color))
