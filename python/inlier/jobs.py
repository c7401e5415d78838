"""check, fit and run, as on the command line."""

import json
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack, get_args

from inlier import _native
from inlier.config import Config, ConfigLike, PathLike, reading, require_count
from inlier.errors import InputError
from inlier.interruption import interruptible
from inlier.notebook import ProgressPanel, in_notebook
from inlier.runs import Run

Device = Literal["cpu", "cuda"]
Stage = Literal["dynamics", "density", "outcomes", "clone", "ladder", "agent", "polish", "loops"]

MOST_THREADS = 1024
DEFAULT_THREADS = min(len(os.sched_getaffinity(0)), 8)


class Options(TypedDict, total=False):
    """How a job runs, as opposed to what it computes."""

    threads: int
    device: Device
    redo: Sequence[Stage]
    """Stages to compute again although their inputs are unchanged."""
    checkpoint_seconds: float
    progress: bool
    """Whether to show progress and the verdict, on standard error or in a notebook's cell."""


@dataclass(frozen=True, kw_only=True)
class Session:
    threads: int = DEFAULT_THREADS
    device: Device = "cpu"
    redo: Sequence[Stage] = ()
    checkpoint_seconds: float = 30
    progress: bool = True

    def __post_init__(self) -> None:
        require_count("threads", self.threads, MOST_THREADS)
        for key, values, kind in ("device", [self.device], Device), ("redo", self.stages, Stage):
            known = get_args(kind)
            for value in values:
                if value not in known:
                    raise InputError(f"{key}: expected {', '.join(known)}, but found {value!r}.")

    @property
    def stages(self) -> list[str]:
        return [self.redo] if isinstance(self.redo, str) else list(self.redo)

    def perform(
        self,
        job: Callable[[_native.Session, _native.Config], str],
        config: Config,
        before_stage: Callable[[Path], None] | None = None,
        watch: Callable[[], None] = lambda: None,
    ) -> dict[str, Any]:
        """Returns the summary."""
        panel = ProgressPanel() if self.progress and in_notebook() else None
        prints = self.progress and not panel
        session = _native.Session(
            self.threads, self.device, self.stages, self.checkpoint_seconds, prints, before_stage
        )

        def look() -> None:
            watch()
            if panel:
                panel.show(session.progress())

        text = interruptible(
            lambda abandoned: job(session, config.parsed(abandoned)), session.stop, look
        )
        summary: dict[str, Any] = json.loads(text)
        verdict = summary["verdict"]
        closing = "\n  - ".join([f"Verdict: {verdict['status']}", *verdict["reasons"]])
        if panel:
            panel.show(session.progress(), closing)
        elif prints:
            print(closing, file=sys.stderr)
        return summary


def check(config: ConfigLike) -> dict[str, Any]:
    """Reads the logs, and says whether they can support a policy. Trains nothing."""
    with tempfile.TemporaryDirectory() as folder, reading(config, Path(folder)) as read:
        return Session(progress=False).perform(_native.Session.check, read)


def fit(config: ConfigLike, out: PathLike, **options: Unpack[Options]) -> dict[str, Any]:
    """Fits the world model and the density, and returns the summary."""
    return _into_folder(_native.Session.fit, config, Path(out), Session(**options))


def run(config: ConfigLike, out: PathLike, **options: Unpack[Options]) -> Run:
    """The whole job. Run again, it resumes, and redoes only the stages whose inputs changed.

    `config` is a dict or a file. `data.files` may hold pandas or Arrow tables, and `env` a
    Gymnasium environment. Ctrl-C saves a checkpoint, and then raises KeyboardInterrupt.
    """
    _into_folder(_native.Session.run, config, Path(out), Session(**options))
    return Run(out)


def _into_folder(
    job: Callable[[_native.Session, _native.Config, Path], str],
    config: ConfigLike,
    out: Path,
    session: Session,
) -> dict[str, Any]:
    out = out.absolute()  # Another thread may change the working directory meanwhile.
    with reading(config, out) as read:
        return session.perform(lambda native, parsed: job(native, parsed, out), read)
