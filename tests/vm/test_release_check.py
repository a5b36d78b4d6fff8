# SPDX-License-Identifier: GPL-2.0
"""Between them, CI and "make release-check" run every test."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from vm.paths import CHECKOUT
from vm.steps import run_quietly

RUNS_TESTS = re.compile(
    r"\$\(PYTEST\)|\btests/(?!\S*\.mk)|\$\(MAKE\).* (test|\$\(FUZZ)")


def release_check(folder, *steps, failing=""):
    """Run it with a make that only notes its arguments, and return those."""
    make, calls = folder / "make", folder / "calls"
    make.write_text(f"""#!/bin/bash
        echo "make ${{*@Q}}" >>'{calls}'
        [ "$2" != '{failing}' ]""")
    make.chmod(0o755)
    calls.touch()
    result = subprocess.run(
        [CHECKOUT / "tools/scripts/release-check", folder / "logs", *steps],
        env={"PATH": f"{folder}:{os.environ['PATH']}"}, text=True,
        stdout=subprocess.PIPE)
    return result, calls.read_text().splitlines()


def dry_run(*arguments):
    # A calling make exports its variables, such as TESTS.
    return run_quietly(["env", "-i", f"PATH={os.environ['PATH']}", "make",
                        "--dry-run", *arguments], CHECKOUT).replace("\\\n", "")


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    """The targets that the two reach, and their commands."""
    result, calls = release_check(tmp_path_factory.mktemp("release-check"))
    assert result.returncode == 0
    calls += re.findall("^make .*", (CHECKOUT / ".ci/run").read_text(), re.M)
    return "".join(dry_run("--trace", *shlex.split(call)[1:])
                   for call in calls)


def test_every_test_target_is_run(trace):
    rules = dry_run("--print-data-base", "help").split("\n\n")
    targets = {re.search(r"^([\w/-]+):", rule, re.M)[1] for rule in rules
               if "Phony target" in rule
               and RUNS_TESTS.search(rule.partition("recipe to execute")[2])}
    assert {"test", "soak", "fuzz", "bench"} <= targets
    assert targets - set(re.findall("target '(.*?)'", trace)) == set()


def test_every_test_file_and_folder_is_run(trace, pytestconfig):
    left_out = set(pytestconfig.getini("norecursedirs"))
    named = set(map(Path, re.findall(r"(?<=\s)tests/[\w/.]+", "\n".join(
        line for line in trace.splitlines() if "-m pytest" in line
        and " -k " not in line))))

    def is_collected(path):
        return any(path.is_relative_to(start)
                   and not left_out & set(path.relative_to(start).parts)
                   for start in (Path("tests"), *named))

    files = [path.relative_to(CHECKOUT)
             for pattern in ("test_*.py", "test_*.c")
             for path in (CHECKOUT / "tests").rglob(pattern)]
    assert [path for path in files if not is_collected(path)] == []

    # Such as the fuzzers and the benchmarks
    others = {path.parent.name for path in CHECKOUT.glob("tests/*/*")
              if path.is_file()} - {path.parts[1] for path in files}
    assert [name for name in others - {"harness", "__pycache__"}
            if f"tests/{name}/" not in trace] == []


def test_it_goes_on_past_a_failure_and_sums_up(tmp_path):
    result, calls = release_check(tmp_path, failing="selftests")
    assert result.returncode == 1
    assert "'soak'" in "".join(calls)
    assert re.findall("^FAILED .* min +(.*)", result.stdout, re.M) == [
        "make selftests"]
    assert result.stdout.endswith(f"{len(calls) - 1} steps passed, 1 failed\n")


def test_chosen_steps_run_alone_and_keep_the_other_logs(tmp_path):
    _, every = release_check(tmp_path)
    result, calls = release_check(tmp_path, "1", "12")
    assert calls[len(every):] == [every[0], every[11]]
    assert len(list((tmp_path / "logs").iterdir())) == len(every)
    assert result.stdout.endswith(
        f"{len(every) - 2} steps were not run\n2 steps passed, 0 failed\n")


@pytest.mark.parametrize("step", ["0", "99", "soak"])
def test_an_unknown_step_runs_nothing(tmp_path, step):
    result, calls = release_check(tmp_path, "1", step)
    assert (result.returncode, calls) == (2, [])
