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
    cores = str(os.cpu_count() or 1)
    run("snakemake", "--cores", cores, "--rerun-incomplete", "--quiet", "rules", "progress", "host")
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
    run("python", "-m", "pip", "install", "--quiet", "-c", "constraints.txt", "-e", requirement)
    done.touch()


def run(program: str, *arguments: str) -> None:
    path = f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', '')}"
    command = [str(PROGRAMS / program), *arguments]
    if status := subprocess.run(command, cwd=ROOT, env=os.environ | {"PATH": path}).returncode:
        sys.exit(status)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 (nothing has checked this yet)
        sys.exit("sinepost needs Python 3.11 or later.")
    tasks = {"demo": demo, "test": test}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("task", choices=tasks)
    tasks[parser.parse_args().task]()
