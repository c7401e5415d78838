import fcntl
import signal

import pytest

# A shell's background job ignores Ctrl-C, and so would every program that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the many-seed studies")


@pytest.hookimpl(tryfirst=True)  # xdist reads the groups in this hook too.
def pytest_collection_modifyitems(config, items):
    # A file keeps to one worker, as do all that use the tutorial's run, so fixtures are made once.
    with_tutorial = {item.path for item in items if "tutorial" in item.fixturenames}
    for item in items:
        group = "tutorial" if item.path in with_tutorial else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))
    if config.getoption("--full"):
        return
    config.hook.pytest_deselected(items=[item for item in items if "full" in item.keywords])
    items[:] = [item for item in items if "full" not in item.keywords]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Keeps other workers idle during a test that is marked `alone`."""
    if not hasattr(item.config, "workerinput"):
        return (yield)
    locks = item.config.cache.mkdir("locks")
    with (locks / "queue").open("w") as queue, (locks / "machine").open("w") as machine:
        fcntl.flock(queue, fcntl.LOCK_EX)  # Or a busy worker would never leave a gap.
        fcntl.flock(machine, fcntl.LOCK_EX if item.get_closest_marker("alone") else fcntl.LOCK_SH)
        fcntl.flock(queue, fcntl.LOCK_UN)
        try:
            return (yield)
        finally:
            fcntl.flock(machine, fcntl.LOCK_UN)  # A forked child may still hold the file.


pytest.register_assert_rewrite("tests.support.program")
