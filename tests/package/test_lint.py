"""Linting sources in batches finds what linting each alone finds, and nothing more."""

import json

import pytest

from scripts.tidy import tidy

# The scan for names that clash does not see an indented one.
CLEAN = "namespace {\n  int twice(int x) { return 2 * x; }\n}\nint NAME() { return twice(1); }\n"


def lint(folder, *texts):
    (folder / "libs").mkdir()
    files = [folder / f"libs/{number}.cpp" for number in range(len(texts))]
    for file, text in zip(files, texts, strict=True):
        file.write_text(text.replace("NAME", f"source_{file.stem}"))
    entries = [{"file": str(file), "command": "c++", "output": "a.dir/a.o"} for file in files]
    (folder / "compile_commands.json").write_text(json.dumps(entries))
    return tidy(files, folder)


def test_sources_that_clash_only_in_a_batch_are_clean(tmp_path):
    assert lint(tmp_path, CLEAN, CLEAN) == [True]


@pytest.mark.parametrize(
    ("fault", "check"),
    [("int* none() { return 0; }\n", "use-nullptr"), ("int __count;\n", "reserved-identifier")],
)
@pytest.mark.parametrize("others", [[CLEAN], [CLEAN, CLEAN]])
def test_a_fault_in_one_source_of_a_batch_is_found(fault, check, others, tmp_path, capsys):
    assert lint(tmp_path, *others, fault) == [False]
    assert check in capsys.readouterr().out
