"""Set up a private Python environment, and run the example study or the tests in it.

python3 tasks.py demo    run the synthetic study to its report
python3 tasks.py test    run the linters, the type checker and the tests
"""

import argparse
import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def demo() -> None:
    install(".")
    print("Running a study of invented patients. Each stage prints a line as it ends.", flush=True)
    run("snakemake", "--cores", "all", "--quiet", "rules", "progress", "host", quietly=True)
    print(f"The report is {ROOT / 'results' / 'synthetic' / 'report.html'}")


def test() -> None:
    install(".[dev]")
    run("ruff", "check")
    run("ruff", "format", "--check")
    run("snakefmt", "--check", "Snakefile", "src")
    run("mypy")
    run("lint-imports")
    run("pytest", "--numprocesses", "auto", "--maxprocesses", "4")


def install(requirement: str) -> None:
    """Install the pinned dependencies, unless that has been done since they last changed."""
    pins = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    done = ENVIRONMENT / f"installed-{hashlib.sha256(pins + requirement.encode()).hexdigest()[:12]}"
    if done.exists():
        return
    print("Installing into .venv; this takes about a minute, once.", flush=True)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = ("python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
    run(*pip, "-c", "constraints.txt", "-e", requirement)
    done.touch()


def run(program: str, *arguments: str, quietly: bool = False) -> None:
    """Exit if the program fails. `quietly` holds its standard error back until then."""
    path = f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', '')}"
    done = subprocess.run(
        [str(PROGRAMS / program), *arguments],
        cwd=ROOT,
        env=os.environ | {"PATH": path},
        stderr=subprocess.PIPE if quietly else None,
    )
    if done.returncode:
        sys.stderr.buffer.write(done.stderr or b"")
        sys.exit(done.returncode)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 (nothing has checked this yet)
        sys.exit("sinepost needs Python 3.11 or later.")
    tasks = {"demo": demo, "test": test}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("task", choices=tasks)
    try:
        tasks[parser.parse_args().task]()
    except KeyboardInterrupt:
        sys.exit("Stopped.")
