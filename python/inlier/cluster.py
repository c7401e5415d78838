"""The Dask cluster that a sweep runs on."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import dask
import distributed

from inlier.errors import Error, InputError

LOOPBACK = "127.0.0.1"
WORKER_SETTINGS = {
    "DASK_LOGGING__DISTRIBUTED": "error",
    "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]",
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
}


@contextmanager
def connected(client: Any, workers: int) -> Iterator[tuple[Any, Callable[[], None]]]:
    """A client, and a check that raises Error once no worker can come any more.

    `client` is a distributed.Client, a scheduler's address, or None for a local cluster.
    """
    if client is None:
        with _local_scheduler() as own, _local_workers(own.scheduler.address, workers) as check:
            yield own, check
    elif isinstance(client, str):
        try:
            own = distributed.Client(client, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"{client}: no Dask scheduler answers there. {error}") from error
        with own:
            yield own, lambda: None
    else:
        yield client, lambda: None


@contextmanager
def _local_scheduler() -> Iterator[Any]:
    with dask.config.set({"distributed.scheduler.http.routes": []}):
        cluster = distributed.LocalCluster(
            n_workers=0,
            host=LOOPBACK,
            dashboard_address=None,
            # It opens an HTTP port even with no dashboard, and by default that is 8787.
            scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},
            silence_logs="ERROR",
        )
    with cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


# LocalCluster's own workers would import the caller's script again, and so start its sweep again.
@contextmanager
def _local_workers(scheduler: str, count: int) -> Iterator[Callable[[], None]]:
    command = [sys.executable, "-m", "dask", "worker", scheduler, "--host", LOOPBACK]
    command += ["--nworkers", str(count), "--nthreads", "1", "--memory-limit", "0"]
    command += ["--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0", "--death-timeout", "120"]
    settings = os.environ | WORKER_SETTINGS | {"PYTHONPATH": os.pathsep.join(sys.path)}
    # In a session of their own, Ctrl-C reaches them only through us, after their checkpoints.
    with subprocess.Popen(
        command, env=settings, stdin=subprocess.DEVNULL, start_new_session=True
    ) as process:

        def check() -> None:
            if process.poll() is not None:
                raise Error(f"the local Dask workers ended with status {process.returncode}.")

        try:
            yield check
        finally:
            process.terminate()
            process.wait()
