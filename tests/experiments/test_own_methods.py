"""Users' classes in `compare`: which runs an edit repeats, and what an exception does."""

import subprocess
import sys
from collections import Counter

import pytest

from simnas import InputError, compare, load_results, main
from simnas.reports import folder
from tests.manual import ROOT

CLASS = """
from simnas import Algorithm

class {name}(Algorithm):
    def __init__(self, space, rng, draws=1):
        super().__init__(space, rng)
        self.draws = draws
        with open({log!r}, "a") as log:
            log.write("{name}{version} ")

    def choose(self):
        assert "a" in {{"a", "b", "c"}}  # The order of this set differs between processes.
        return self.random_cells(self.draws)[-1]
"""
SCRIPT = """
import sys
from imported import Imported
from simnas import compare

methods = ["in_file.py:InFile", Imported, "by_name:ByName", InScript, "rs"]
results = compare("101", methods, queries=5, seeds=2, out="study", jobs=int(sys.argv[1]))
assert len(results.runs) == 10
"""
# Drawing the report would take most of these tests' time.
NO_REPORT = "import simnas.commands.comparison as c; c.write_outputs = lambda *_, **__: None\n"
FILES = {"InFile": "in_file", "Imported": "imported", "ByName": "by_name", "InScript": "script"}


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_edit_repeats_only_that_methods_runs(tmp_path, monkeypatch, builtin, jobs):
    log = tmp_path / "log"
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)

    def versions_run_after_writing(names, version):
        for name in names:
            source = CLASS.format(name=name, version=version, log=str(log))
            ending = NO_REPORT + SCRIPT if name == "InScript" else ""
            (tmp_path / f"{FILES[name]}.py").write_text(source + ending)
        log.write_text("")
        subprocess.run([sys.executable, "script.py", str(jobs)], cwd=tmp_path, check=True)
        counts = Counter(log.read_text().split())
        assert all(count >= 2 for count in counts.values())
        return set(counts)

    assert versions_run_after_writing(FILES, 1) == {f"{name}1" for name in FILES}
    for edited in (["InFile", "Imported"], ["ByName", "InScript"]):
        assert versions_run_after_writing(edited, 22) == {f"{name}22" for name in edited}


@pytest.mark.parametrize("jobs", [1, 2])
def test_settings_are_swept_and_an_exception_names_its_line(tmp_path, builtin, jobs, capsys):
    file = tmp_path / "mine.py"
    file.write_text(CLASS.format(name="Mine", version=1, log=str(tmp_path / "log")))
    options = {"queries": 5, "seeds": 2, "jobs": jobs}
    runs = compare("101", [f"{file}:Mine"], settings={"Mine.draws": [1, 2]}, **options).runs
    assert (len(runs), runs["settings"].nunique()) == (4, 2)
    with pytest.raises(InputError, match=r"Mine.* IndexError.*mine\.py, line 13, in choose"):
        compare("101", [f"{file}:Mine", "rs"], settings={"Mine.draws": 0}, **options)


@pytest.mark.parametrize("command", ["compare", "run_all"])
def test_a_secret_setting_reaches_the_class_and_no_file(command, tmp_path, builtin, monkeypatch):
    monkeypatch.setattr(folder, "draw", lambda _, stem: stem.with_suffix(".png").touch())
    file, log, out = tmp_path / "mine.py", tmp_path / "log", tmp_path / "out"
    source = CLASS.format(name="Mine", version=1, log=str(log))
    file.write_text(source.replace("draws=1", "draws=1, token=''").replace('"Mine1 "', "token"))

    def logged_with(token):
        log.write_text("")
        options = {"queries": 5, "seeds": 2, "jobs": 1, "out": out}
        if command == "compare":
            compare("101", [(f"{file}:Mine", {"token": token})], **options)
        else:
            options |= {"algorithms": f"{file}:Mine", "set": f"Mine.token={token}"}
            assert main([f"--{name}={value}" for name, value in options.items()]) == 0
        return log.read_text()

    assert "s3cr3t-one" in logged_with("s3cr3t-one")
    assert not logged_with("s3cr3t-one")
    assert "s3cr3t-two" in logged_with("s3cr3t-two")
    assert list(load_results(out).runs["method"]) == ["Mine (token=***)"] * 2
    for path in out.rglob("*"):
        assert "s3cr3t" not in path.name
        assert path.is_dir() or b"s3cr3t" not in path.read_bytes()


def test_a_file_that_is_edited_while_it_runs_is_refused(tmp_path, builtin):
    file = tmp_path / "mine.py"
    source = CLASS.format(name="Mine", version=1, log=str(file))
    # The class appends a comment to its own file, as a user might save an edit in mid-run.
    file.write_text(source.replace('"Mine1 "', '"# An edit\\n"'))
    out = tmp_path / "study"
    with pytest.raises(InputError, match="the file of Mine was edited while it ran"):
        compare("101", [f"{file}:Mine"], queries=5, seeds=2, jobs=1, out=out)
    assert not (out / "runs.csv").exists()


def test_a_named_class_that_a_function_made_is_run_at_every_call(tmp_path, builtin):
    file, log = tmp_path / "mine.py", tmp_path / "log"
    made = "\n\ndef made():\n    class Local(Mine): pass\n    return Local\n\nMade = made()\n"
    file.write_text(CLASS.format(name="Mine", version=1, log=str(log)) + made)
    for _ in range(2):
        log.write_text("")
        results = compare("101", [f"{file}:Made"], queries=5, seeds=2, jobs=1, out=tmp_path / "out")
        assert len(results.runs) == 2
        assert log.read_text().count("Mine1") >= 2
