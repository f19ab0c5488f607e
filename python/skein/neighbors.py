"""Which points lie near which."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ._handle import Handle
from ._library import Pool, c, call, descriptor, real, whole
from .errors import InputError

_FIRST_CAPACITY = 256


class Index:
    """A spatial index of copies of points. Its answers are exact, and ordered by distance and then by id.

    Args:
        points: an array with a row for each point and 2 or 3 columns.
        ids: a whole number for each point; by default its row.
        periodic: the sides of the box if it wraps round: one for all axes, or one each, where 0 does not wrap.
        threads: by default, all that the process may use.
    """

    def __init__(self, points: ArrayLike, ids: ArrayLike | None = None, *,
                 periodic: float | Sequence[float] | None = None, threads: int | None = None) -> None:
        coordinates = np.array(points, dtype=np.float64, order="C")
        if coordinates.ndim != 2 or coordinates.shape[1] not in (2, 3):
            raise InputError(f"the points have the shape {coordinates.shape}, but need 2 or 3 columns")
        self._count, self._dim = coordinates.shape
        numbers = None if ids is None else _as_ids(ids, self._count)
        pool = Pool(threads)
        index = ctypes.POINTER(c.skein_index)()
        desc = descriptor(c.skein_index_desc, dim=self._dim, period=periods(periodic), pool=pool.pointer)
        call(c.skein_index_create, desc, index)
        self._handle = Handle("index", index, c.skein_index_destroy, pool)
        call(c.skein_index_fill, index, _doubles(coordinates),
             None if numbers is None else numbers.ctypes.data_as(ctypes.POINTER(ctypes.c_uint64)), self._count)

    def __len__(self) -> int:
        return int(self._count)

    def within(self, point: ArrayLike, radius: float) -> pd.DataFrame:
        """The `id` and `distance` of each point within the radius, inclusive."""
        return self._find_all(c.skein_index_within, self._point(point), _radius(radius))

    def nearest(self, point: ArrayLike, count: int = 1) -> pd.DataFrame:
        """The `id` and `distance` of the nearest points."""
        at = self._point(point)
        found = np.empty(min(whole("count", count), self._count), np.dtype(c.skein_neighbor))
        written = self._handle.use(lambda index: c.skein_index_nearest(index, at, _neighbors(found), len(found)))
        return _table_of(found[:written])

    def in_box(self, low: ArrayLike, high: ArrayLike) -> pd.DataFrame:
        """The `id` of each point in the box between two corners, in ascending order."""
        return self._find_all(c.skein_index_in_box, self._point(low), self._point(high))[["id"]]

    def neighbors(self, radius: float | None = None, *, nearest: int | None = None) -> pd.DataFrame:
        """A row of `id`, `neighbor` and `distance` for each point's neighbours.

        Those are the others within the radius, or the nearest so many, or the nearest within the radius.
        """
        if radius is None and nearest is None:
            raise InputError("give a radius, or how many of the nearest, or both")
        reach = math.inf if radius is None else _radius(radius)
        most = 0 if nearest is None else whole("nearest", nearest, 1)

        def copy_lists(index: Any) -> pd.DataFrame:
            pointer = ctypes.POINTER(c.skein_neighbor_lists)()
            call(c.skein_index_lists, index, reach, most, pointer)
            lists = pointer.contents
            ids = _view(lists.ids, lists.count).astype(np.int64)
            lengths = np.diff(_view(lists.starts, lists.count + 1 if lists.count else 0)).astype(np.int64)
            total = int(lengths.sum())
            return pd.DataFrame({"id": np.repeat(ids, lengths), "neighbor": ids[_view(lists.neighbors, total)],
                                 "distance": np.sqrt(_view(lists.distances2, total))}, copy=False)

        return self._handle.use(copy_lists)

    def _point(self, point: ArrayLike) -> Any:
        coordinates = np.array(point, dtype=np.float64)
        if coordinates.shape != (self._dim,) or np.isnan(coordinates).any():
            raise InputError(f"a point must be {self._dim} numbers, but is {point!r}")
        return _doubles(coordinates)

    def _find_all(self, function: Callable[..., int], *arguments: Any) -> pd.DataFrame:
        def find(capacity: int) -> NDArray[Any]:
            found = np.empty(capacity, np.dtype(c.skein_neighbor))
            count = self._handle.use(lambda index: function(index, *arguments, _neighbors(found), capacity))
            return found[:count] if count <= capacity else find(count)

        return _table_of(find(_FIRST_CAPACITY))


def periods(periodic: float | Sequence[float] | None) -> Any:
    """A C array of a period for each of three axes."""
    sides = np.array(0 if periodic is None else periodic, dtype=np.float64)
    if isinstance(periodic, bool) or sides.shape not in ((), (2,), (3,)):
        raise InputError(f"periodic is {periodic!r}, but must be the box's sides, as in 40 or (40, 25)")
    return (ctypes.c_double * 3)(*(sides if sides.ndim else [sides] * 3))


def _as_ids(ids: ArrayLike, count: int) -> NDArray[np.uint64]:
    numbers = np.array(ids)
    if numbers.shape != (count,) or (count and (numbers.dtype.kind not in "iu" or numbers.astype(np.int64).min() < 0)):
        raise InputError(f"ids must be {count} whole numbers from 0, one for each point")
    return numbers.astype(np.uint64)


def _radius(radius: float) -> float:
    if not real("radius", radius) >= 0:
        raise InputError(f"radius is {radius}, but must be 0 or more")
    return float(radius)


def _doubles(array: NDArray[np.float64]) -> Any:
    return array.ctypes.data_as(ctypes.POINTER(ctypes.c_double))


def _neighbors(array: NDArray[Any]) -> Any:
    return array.ctypes.data_as(ctypes.POINTER(c.skein_neighbor))


def _view(pointer: Any, count: int) -> NDArray[Any]:
    return np.ctypeslib.as_array(pointer, (count,)) if count else np.empty(0, pointer._type_)


def _table_of(found: NDArray[Any]) -> pd.DataFrame:
    return pd.DataFrame({"id": found["id"].astype(np.int64), "distance": np.sqrt(found["distance2"])})
