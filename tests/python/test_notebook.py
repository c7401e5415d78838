"""A run in a real Jupyter kernel."""

from html import unescape

from jupyter_client import KernelManager

from tests.python.configs import config_for


def outputs_of(cell, folder):
    manager = KernelManager(transport="ipc", connection_file=str(folder / "kernel.json"))
    manager.start_kernel(cwd=str(folder))
    client, messages = manager.client(), []
    try:
        client.start_channels()
        client.wait_for_ready(120)
        reply = client.execute_interactive(cell, output_hook=messages.append, timeout=300)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert reply["content"]["status"] == "ok", reply["content"]
    return [(message["msg_type"], message["content"].get("data")) for message in messages]


def test_a_run_shows_its_progress_and_then_its_report(log_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cell")  # A socket's path must be short.
    cell = f"import inlier\ninlier.run({config_for(str(log_file))}, 'run', threads=1)"
    outputs = outputs_of(cell, folder)

    panels = [data["text/html"] for kind, data in outputs if kind == "update_display_data"]
    assert "Verdict" not in panels[0]
    assert 'value="100" max="100"' in panels[-1] and "Verdict: " in panels[-1]
    [shown] = [data["text/html"] for kind, data in outputs if kind == "execute_result"]
    assert unescape(shown.split('srcdoc="')[1].split('"')[0]) == (
        (folder / "run/report.html").read_text()
    )
