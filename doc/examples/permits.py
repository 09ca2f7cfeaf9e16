#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Hold a permit from Python, with only ctypes: print its label, and keep it until a line is read.

Usage: permits.py SEMAPHORE [WAIT_SECONDS]
"""
import contextlib
import ctypes
import errno
import os
import sys
import time
from collections.abc import Iterator
from ctypes import POINTER, byref, c_char_p, c_int64, c_size_t, c_uint, c_uint32, c_uint64, c_void_p

FOREVER = 2**63 - 1
EXISTING = 0x1
INTERRUPTIBLE = 0x4
LABEL_SIZE = 64

Id = c_uint64 * 2


class Options(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("flags", c_uint64), ("max_size", c_uint64),
                ("mode", c_uint32), ("group", c_uint32)]


# ctypes lets other threads run during each call.
lib = ctypes.CDLL("libshmcoord.so.1")
lib.shmcoord_last_error.restype = c_char_p
lib.shmcoord_open.argtypes = [c_char_p, POINTER(Options), POINTER(c_void_p)]
lib.shmcoord_sem_open.argtypes = [c_void_p, c_char_p, c_uint, POINTER(c_void_p)]
lib.shmcoord_sem_acquire.argtypes = [c_void_p, c_int64, c_int64, POINTER(Id)]
lib.shmcoord_sem_label.argtypes = [c_void_p, POINTER(Id), c_char_p]
lib.shmcoord_sem_release.argtypes = [c_void_p, POINTER(Id)]


def check(result: int) -> None:
    """Raise the OSError for a failed call, such as TimeoutError."""
    if result < 0:
        raise OSError(-result, os.fsdecode(lib.shmcoord_last_error()))


def open_semaphore(name: str) -> c_void_p:
    segment, sem = c_void_p(), c_void_p()
    # A signal must end a wait, or Python could not raise KeyboardInterrupt.
    check(lib.shmcoord_open(None, Options(ctypes.sizeof(Options), INTERRUPTIBLE), byref(segment)))
    check(lib.shmcoord_sem_open(segment, os.fsencode(name), EXISTING, byref(sem)))
    return sem


@contextlib.contextmanager
def permit(sem: c_void_p, wait: float | None = None) -> Iterator[str]:
    """Hold one permit, and yield its label. If the process dies, the permit passes on."""
    start, held, result = time.monotonic(), Id(), -errno.EINTR
    while result == -errno.EINTR:
        left = FOREVER if wait is None else int((start + wait - time.monotonic()) * 1e9)
        result = lib.shmcoord_sem_acquire(sem, left, FOREVER, held)
    check(result)
    try:
        label = ctypes.create_string_buffer(LABEL_SIZE)
        check(lib.shmcoord_sem_label(sem, held, label))
        yield os.fsdecode(label.value)
    finally:
        check(lib.shmcoord_sem_release(sem, held))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    try:
        with permit(open_semaphore(sys.argv[1]), *map(float, sys.argv[2:])) as slot:
            print(slot, flush=True)
            sys.stdin.readline()
    except OSError as error:
        sys.exit(error.strerror)
