import pytest

pytest.register_assert_rewrite("tests.package.outside")

from tests.package.outside import cmake  # noqa: E402
from tests.support.program import BIN  # noqa: E402


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """The package, installed and then moved."""
    folder = tmp_path_factory.mktemp("outside")
    cmake("--install", BIN.parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "prefix")
