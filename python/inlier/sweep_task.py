"""One run of a sweep, as a Dask worker performs it."""

import fcntl
import json
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import distributed
from distributed.core import Status

from inlier import _native
from inlier.config import Config, digest
from inlier.errors import InputError
from inlier.jobs import Session

RECEIPT = ".sweep.json"
RECEIPT_FORMAT = 1


def locks_of(sweep: Path) -> Path:
    return sweep / "checkpoints"


@dataclass(frozen=True)
class Task:
    settings: dict[str, Any]
    config: Config
    session: Session
    sweep: Path
    name: str
    key: str
    """Stands for all that decides the result."""

    @property
    def folder(self) -> Path:
        return self.sweep / "runs" / self.name

    def is_done(self) -> bool:
        try:
            kept = (self.folder / RECEIPT).read_text()
            return kept == self._receipt() and (self.folder / "policy.pt").exists()
        except (OSError, UnicodeError):
            return False

    def perform(self) -> None:
        if not locks_of(self.sweep).is_dir():
            raise InputError(
                f"{self.sweep}: a worker cannot see this folder. Workers need it, and the logs, "
                "under the same paths as the caller."
            )
        # A worker that was given up for dead may still be writing this run.
        with self._locked(self.name), ExitStack() as stage_lock:
            if self.is_done():
                return

            def before_stage(result: Path) -> None:
                stage_lock.close()
                stage_lock.enter_context(self._locked(result.stem))
                self._borrow(result)

            self.session.perform(
                lambda session, config: session.run(config, self.folder),
                self.config,
                before_stage,
                _watch_for_cancellation(),
            )
            _native.write_file(self.folder / RECEIPT, self._receipt())

    def _receipt(self) -> str:
        summary = digest((self.folder / "summary.json").read_bytes())
        return json.dumps({"format": RECEIPT_FORMAT, "key": self.key, "summary": summary})

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        """Waits its turn. The system frees the lock of a worker that dies."""
        with (locks_of(self.sweep) / f"{name}.lock").open("a") as file:
            with suppress(OSError):  # A file system without locks costs only repeated work.
                fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def _borrow(self, result: Path) -> None:
        """A stage's file is named after its inputs, so any run's file of that name will do."""
        for other in self.folder.parent.iterdir():
            source = other / result.relative_to(self.folder)
            if source.exists():
                result.parent.mkdir(parents=True, exist_ok=True)
                with suppress(OSError):  # It has one already, or there are no hard links here.
                    os.link(source, result)
                return


def _watch_for_cancellation() -> Callable[[], None]:
    """Dask cannot stop a running task, so the task looks whether it is still wanted."""
    worker = distributed.get_worker()
    state = worker.state.tasks[worker.get_current_task()]

    def watch() -> None:
        if state.state == "cancelled" or worker.status in (Status.closing, Status.closed):
            raise distributed.Reschedule

    return watch
