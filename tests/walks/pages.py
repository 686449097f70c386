"""Following a page of the manual as its reader would.

A `console` block's commands are run, a `yaml` block is added to `study.yaml`, and a `pycon` block
is a doctest. What each prints must be what the page shows.
"""

import doctest
import math
import os
import re
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

from studies import CHECKOUT

# Fitted values move a little between machines and versions of XGBoost. Counts and words do not.
CLOSE = {"rel_tol": 0.05, "abs_tol": 0.015}
_VARIES = re.compile(r"(…|-?\d+\.\d+|\d+ (?:s|min)\b|\s+)")


def shows(shown, printed):
    """`...` stands for any text, and a time for any time."""
    pattern, decimals = "", []
    for at, part in enumerate(_VARIES.split(re.sub(r"\s*\.\.\.\s*", "…", shown.strip()))):
        if at % 2 == 0:
            pattern += re.escape(part)
        elif part == "…":
            pattern += ".*?"
        elif part.isspace():
            pattern += r"\s+"
        elif part[-1].isdigit():
            pattern += r"(-?\d+\.\d+)"
            decimals.append(float(part))
        else:
            pattern += r"\d+ (?:s|min)"
    found = re.fullmatch(pattern, printed.strip(), re.DOTALL)
    return bool(found) and all(
        math.isclose(float(actual), expected, **CLOSE)
        for actual, expected in zip(found.groups(), decimals, strict=True)
    )


def text_of(name):
    return (CHECKOUT / "docs" / "walks" / f"{name}.md").read_text(encoding="utf-8")


def follow(name, folder):
    """Do all that a walk says, starting in a folder. Return each command that fails."""
    failed, names = [], {}
    with chdir(folder):
        for language, block in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", text_of(name)):
            if language == "console":
                steps = re.findall(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", block)
                failed += [line for line, shown in steps if _run(line, shown)]
            elif language == "yaml":
                with Path("study.yaml").open("a", encoding="utf-8") as study:
                    study.write(block)
            else:
                assert language == "pycon", f"Nothing tests a block of {language!r}."
                names = _run_python(block, names)
    return failed


def _run(line, shown):
    if line.startswith("cd "):
        os.chdir(line.removeprefix("cd "))
        return 0
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(line, shell=True, text=True, env=os.environ | {"PATH": path}, **streams)
    assert shows(shown, done.stdout), f"$ {line}\n{done.stdout}\nThe page shows:\n{shown}"
    return done.returncode


class _Checker(doctest.OutputChecker):
    def check_output(self, want, got, optionflags):
        return shows(want, got)


def _run_python(block, names):
    session = doctest.DocTestParser().get_doctest(block, names, "the page", None, 0)
    said = []
    runner = doctest.DocTestRunner(_Checker(), verbose=False)
    assert not runner.run(session, out=said.append, clear_globs=False).failed, "".join(said)
    return session.globs
