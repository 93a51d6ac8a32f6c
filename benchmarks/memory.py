"""This process's memory in bytes, as Linux counts it."""

from __future__ import annotations

import ctypes
import re
from pathlib import Path

import numpy as np


def resident() -> int:
    return _status("VmRSS")


def trimmed() -> int:
    """Returns the resident memory, once the allocator has given back what it can."""
    ctypes.CDLL(None).malloc_trim(0)
    return resident()


def peak() -> int:
    return _status("VmHWM")


def forget_peak() -> None:
    Path("/proc/self/clear_refs").write_text("5")


def mapped() -> int:
    return _status("VmSize")


def _status(key: str) -> int:
    found = re.search(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())
    assert found is not None
    return int(found[1]) * 1024


def wake() -> None:
    """Uses a gigabyte and frees it.

    A virtual machine returns idle pages to its host, and needs 2 s a gigabyte to get them back.
    """
    np.ones(2**30, np.uint8)
