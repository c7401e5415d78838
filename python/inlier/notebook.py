"""A job's progress and its report, in a notebook's cell."""

import sys
import time
from collections.abc import Sequence
from html import escape
from pathlib import Path

REDRAW_SECONDS = 0.5
REPORT_HEIGHT = 720


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def framed(page: Path) -> str:
    """The frame holds the page itself, so a saved notebook needs no run folder."""
    contents = escape(page.read_text(encoding="utf-8"))
    return (
        f'<iframe sandbox title="The report" srcdoc="{contents}" '
        f'style="width: 100%; height: {REPORT_HEIGHT}px; border: 0"></iframe>'
    )


class ProgressPanel:
    """One output that is drawn again as the job goes on, with a bar for each stage."""

    def __init__(self) -> None:
        from IPython.display import display

        self._output = display({"text/plain": "Starting"}, raw=True, display_id=True)
        self._next_draw = 0.0

    def show(self, lines: Sequence[tuple[str, int, int, str]], closing: str = "") -> None:
        if not closing and time.monotonic() < self._next_draw:
            return
        self._next_draw = time.monotonic() + REDRAW_SECONDS
        rows, plain = [], []
        for number, (stage, done, total, detail) in enumerate(lines):
            if not total and (closing or any(later[0] for later in lines[number + 1 :])):
                done = total = 1  # A stage of unknown length has ended once another has begun.
            amount = f' value="{done}" max="{total}"' if total else ""
            bar = f"<progress{amount}></progress>" if stage else ""
            cells = (escape(stage), bar, escape(detail))
            rows.append("".join(f'<td style="text-align: left">{cell}</td>' for cell in cells))
            plain.append(f"{stage} {detail}".strip())
        table = "".join(f"<tr>{row}</tr>" for row in rows)
        # The classes keep a notebook from reading a user's dollar signs as mathematics.
        html = (
            f'<div class="tex2jax_ignore mathjax_ignore"><table>{table}</table>'
            f'<pre style="white-space: pre-wrap">{escape(closing)}</pre></div>'
        )
        self._output.update(
            {"text/html": html, "text/plain": "\n".join([*plain, closing])}, raw=True
        )
