"""An object of the engine, guarded against threads, signal handlers, forks and use after its end."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

from .errors import RunError

T = TypeVar("T")

_handles: weakref.WeakSet[Handle] = weakref.WeakSet()


class Handle:
    """Owns a pointer, and lends it to one call at a time. Other threads wait their turn."""

    def __init__(self, what: str, pointer: Any, destroy: Callable[[Any], None], needs: object) -> None:
        """`needs` is whatever must live as long as the object."""
        self._what = what
        self._pointer = pointer
        self._needs = needs
        self._lock = threading.RLock()
        self._is_lent = False
        self._refusal = ""
        self._destroy = weakref.finalize(self, lambda _needs: destroy(pointer), needs)
        self._destroy.atexit = False  # a thread may still be using it then
        self._waiting: set[int] = set()  # the threads for which another is making a call
        _handles.add(self)

    def use(self, action: Callable[[Any], T]) -> T:
        """Gives action(pointer). Nothing that points into the object may outlive the action."""
        if threading.get_ident() in self._waiting:
            raise self._reentered()
        with self._lock:
            if self._refusal:
                raise RunError(self._refusal)
            if self._is_lent:
                raise self._reentered()
            try:
                self._is_lent = True
                return action(self._pointer)
            finally:
                self._is_lent = False

    def use_through(self, delegate: Callable[[Callable[[], None]], None], action: Callable[[Any], None]) -> None:
        """`use`, on the thread that `delegate` hands it to, while this one waits."""
        thread = threading.get_ident()
        if thread in self._waiting:
            raise self._reentered()
        try:
            self._waiting.add(thread)
            delegate(lambda: self.use(action))
        finally:
            self._waiting.discard(thread)

    def close(self) -> None:
        def destroy(_: Any) -> None:
            self._refusal = f"the {self._what} is closed"
            self._needs = None
            self._destroy()

        try:
            self.use(destroy)
        except RunError:
            if not self._refusal:
                raise

    @property
    def is_closed(self) -> bool:
        return bool(self._refusal)

    def _reentered(self) -> RunError:
        return RunError(f"the {self._what} is in the middle of a call: from a signal handler, raise an exception, "
                        "and use it where that is caught")

    def _after_fork(self) -> None:
        """The child has none of the other threads, so what they were doing is never finished."""
        self._lock = threading.RLock()
        self._waiting = set()
        if self._is_lent:
            self._refusal = f"the {self._what} was in use when this process was forked: make a new one here"
            self._destroy.detach()
            _abandoned.append(self._needs)


_abandoned: list[object] = []


def _after_fork() -> None:
    for handle in _handles:
        handle._after_fork()


os.register_at_fork(after_in_child=_after_fork)
