"""Runs a module of this project inside a Blender: a bpy wheel, or an executable."""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from . import debian_blender, environments, system_packages
from .locations import ROOT

_ENTRY = str(ROOT / "tools" / "entry.py")


@dataclass(frozen=True)
class Blender:
    """`command` is a wheel's Python, or else an executable with `packages` to add to its path."""

    command: Sequence[str]
    packages: Path | None = None

    def run(
        self,
        module: str,
        arguments: Sequence[str],
        *,
        minutes: float | None = None,
        window: bool = False,
        output: IO[bytes] | None = None,
    ) -> None:
        """Call the module's `main(arguments)` in a scratch profile. Exits if that fails."""
        command = [*self.command, _ENTRY]
        if self.packages:
            mode = ["--enable-event-simulate"] if window else ["--background"]
            options = ["--factory-startup", *mode, "--python-exit-code", "1"]
            command = [*self.command, *options, "--python", _ENTRY]
        with tempfile.TemporaryDirectory(prefix="tussock-") as profile:
            if window:
                system_packages.ensure(system_packages.VIRTUAL_SCREEN)
                # Tests read the screen from a file, as Blender's own screenshots come out black.
                screen = f"-screen 0 1600x1000x24 -fbdir {profile}"
                command = ["xvfb-run", "-a", "-s", screen, *command]
            variables = {
                "BLENDER_USER_RESOURCES": profile,
                "TUSSOCK_EXTRA_PACKAGES": str(self.packages or ""),
                "PYTHONDONTWRITEBYTECODE": "1",
            }
            _supervise(
                [*command, "--", module, *arguments], os.environ | variables, minutes, output
            )

    def run_in_halves(self, module: str, arguments: Sequence[str]) -> None:
        """Two at once, given `--half=0` and `--half=1`. The second's output is shown afterwards."""
        with tempfile.TemporaryFile() as held, ThreadPoolExecutor(1) as pool:
            second = pool.submit(self.run, module, [*arguments, "--half=1"], output=held)
            try:
                self.run(module, [*arguments, "--half=0"])
            finally:
                second.exception()
                held.seek(0)
                shutil.copyfileobj(held, sys.stdout.buffer)
            second.result()


def wheel(version: str | None = None) -> Blender:
    return Blender([str(environments.wheel_python(version or environments.default_wheel()))])


def executable(path: str) -> Blender:
    if path in debian_blender.RELEASES:
        command = debian_blender.command(debian_blender.RELEASES[path])
    elif found := shutil.which(os.path.expanduser(path)):
        system_packages.ensure(system_packages.BLENDER_LIBRARIES)
        command = [os.path.abspath(found)]
    else:
        raise SystemExit(f"BLENDER={path} is not an executable.")
    probe = "import bpy, sys; print('python=%d.%d' % sys.version_info[:2], bpy.app.version_string)"
    answer = subprocess.run(
        [*command, "--factory-startup", "--background", "--python-expr", probe],
        capture_output=True,
        text=True,
        timeout=600,
    )
    version = re.search(r"python=(\d+\.\d+) (.+)", answer.stdout)
    if version is None:
        raise SystemExit(f"{path} did not start as Blender:\n{answer.stdout}{answer.stderr}")
    print(f"Blender {version[2]}, with Python {version[1]}", flush=True)
    return Blender(command, environments.test_packages_for(version[1]))


def _supervise(
    command: list[str], variables: dict[str, str], minutes: float | None, output: IO[bytes] | None
) -> None:
    process = subprocess.Popen(
        command, cwd=ROOT, env=variables, stdout=output, stderr=output, start_new_session=True
    )
    try:
        status = process.wait(minutes and minutes * 60)
    except subprocess.TimeoutExpired:
        raise SystemExit(f"Blender was still running after {minutes:g} minutes.") from None
    finally:
        # Takes the virtual screen with it.
        with suppress(ProcessLookupError, PermissionError):
            if os.name == "nt":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGTERM)
    if status:
        raise SystemExit(status if status > 0 else f"Blender was killed by signal {-status}.")
