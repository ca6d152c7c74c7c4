"""Run sketchid as its users do: as commands, and as processes that stay up."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from sketchid.client import Client, Unavailable
from sketchid.coordinator.policy import Policy
from sketchid.shard.disk import replace_file

SKETCHID = [sys.executable, "-P", "-m", "sketchid.console"]


def sketchid(*arguments: object, check: bool = True, **options: Any) -> Any:
    done = subprocess.run(
        [*SKETCHID, *map(str, arguments)], capture_output=True, text=True, timeout=1800, **options
    )
    if check and done.returncode:
        raise RuntimeError(f"sketchid {arguments[0]} failed:\n{done.stdout}{done.stderr}")
    return done


def eventually(condition: Callable[[], Any], seconds: float = 120) -> Any:
    """The condition's first true value. A coordinator that is unavailable counts as false."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(Unavailable):
            if value := condition():
                return value
        time.sleep(0.1)
    raise TimeoutError(f"not true within {seconds} s")


class Daemon:
    """A process that can be started again, and whose output is kept in a log."""

    def __init__(self, command: Sequence[object], log: Path) -> None:
        self.command, self.log = list(map(str, command)), log
        self.process: subprocess.Popen[bytes] | None = None

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=self.log.parent
            )

    def family(self) -> list[psutil.Process]:
        """The process and all that it has started."""
        with suppress(psutil.NoSuchProcess):
            if self.process and self.running:
                parent = psutil.Process(self.process.pid)
                return [parent, *parent.children(recursive=True)]
        return []

    def stop(self) -> int | None:
        """Ask it to stop, kill whatever is left of it, and return its exit status."""
        if not self.process:
            return None
        family = self.family()
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(40)
        signal_all(family, 9)
        return self.process.wait()

    def kill(self) -> None:
        """kill -9 of it and all that it has started."""
        signal_all(self.family(), 9)
        if self.process:
            self.process.wait()


def signal_all(processes: Sequence[psutil.Process], number: int) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def titled(processes: Sequence[psutil.Process], title: str) -> list[psutil.Process]:
    """Those with `title` in their command line, which is where Ray names its actors."""
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += [process] * (title in " ".join(process.cmdline()))
    return found


def survivors(processes: Sequence[psutil.Process]) -> list[psutil.Process]:
    alive = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            alive += [process] * (process.is_running() and process.status() != "zombie")
    return alive


class Served(Daemon):
    """`sketchid serve` on a folder, with a client of it."""

    def __init__(self, folder: Path, prefix: Sequence[str] = ()) -> None:
        super().__init__([*prefix, *SKETCHID, "serve", folder], folder.with_suffix(".log"))
        self.folder, self.profile = folder, folder / "admin.profile"
        self.client = Client(self.profile)

    @classmethod
    def init(cls, folder: Path, model: Path, *options: object, **more: Any) -> Served:
        sketchid("init", folder, "--authority", "Test", "--model", model, "--port", 0, *options)
        (served := cls(folder, **more)).set_policy(max_candidates=10_000)  # to list everyone
        return served

    def set_policy(self, **rules: Any) -> None:
        path = self.folder / "policy.toml"
        replace_file(path, replace(Policy.load(path), **rules).dumps())

    def add_user(self, name: str, role: str, agency: str = "") -> Client:
        """Their profile is beside the folder, under their name."""
        self.client.users.add(name, role, agency).save(path := self.folder.with_name(name))
        return Client(path)

    def __enter__(self) -> Served:
        self.start()
        try:
            self.await_settled()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def await_settled(self, seconds: float = 180) -> Any:
        def settled() -> Any:
            if not self.running:
                raise RuntimeError(f"serve ended:\n{self.log.read_text()[-3000:]}")
            report = self.client.status()
            return report.ready and report.settled and report

        return eventually(settled, seconds)

    def run(self, *arguments: object, user: str = "", **options: Any) -> Any:
        """A client command, by the admin or by one whom `add_user` has added."""
        profile = self.folder.with_name(user) if user else self.profile
        options.setdefault("cwd", self.folder.parent)
        return sketchid(*arguments, env=os.environ | {"SKETCHID_PROFILE": str(profile)}, **options)
