"""Where the program hands over `live` and `serve`, with the options that it has parsed."""

import asyncio
import json
import logging
import signal
import sys
from collections.abc import Coroutine

from inlier import Error, InputError
from inlier.live.link import import_protocol
from inlier.live.runner import live
from inlier.live.status import printable

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


async def _until_signalled(work: Coroutine[None, None, None]) -> None:
    task = asyncio.create_task(work)

    def stop() -> None:
        if not task.cancelling():  # A second signal must not cut the release short.
            task.cancel()

    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            asyncio.get_running_loop().add_signal_handler(number, stop)
    await task


def main(arguments: list[str]) -> int:
    command, options = arguments
    logging.disable()  # The libraries' messages can quote requests, and so passwords.
    try:
        job = live if command == "live" else import_protocol("opcua", "simulator").serve
        asyncio.run(_until_signalled(job(**json.loads(options))))
    except asyncio.CancelledError:
        return 130
    except (Error, OSError) as error:
        print(f"inlier: {printable(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    return 0
