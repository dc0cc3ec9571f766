"""A lock for an object that threads share."""

from __future__ import annotations

import os
import threading
import weakref


class ObjectLock:
    """Makes the calls on one object take turns.

    A child that was forked during another thread's call has the object half changed, and nobody to
    finish that call, so there the lock raises.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._lock = threading.Lock()
        self._is_abandoned = False
        _LOCKS.add(self)

    def __call__(self) -> threading.Lock:
        """For a ``with``. Only the plain lock is sure to be released after Ctrl-C."""
        if self._is_abandoned:
            raise RuntimeError(
                f"another thread was using this {self._name} when the process forked; make a new "
                "one in the child"
            )
        return self._lock


def _abandon_held_locks() -> None:
    for lock in _LOCKS:  # locked() would miss a thread that has the lock but awaits the GIL.
        lock._is_abandoned = not lock._lock.acquire(blocking=False)
        if not lock._is_abandoned:
            lock._lock.release()


_LOCKS: weakref.WeakSet[ObjectLock] = weakref.WeakSet()
os.register_at_fork(after_in_child=_abandon_held_locks)
