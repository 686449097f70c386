"""The `sinepost` command. Commands import what they need when run, so that help is quick."""

import logging
import sys
from typing import Annotated

import typer

from sinepost.cli.audit import cache, status, verify
from sinepost.cli.check import check
from sinepost.cli.evaluate import evaluate
from sinepost.cli.init import init
from sinepost.cli.outcome import outcome
from sinepost.cli.predict import predict
from sinepost.cli.report import report
from sinepost.cli.run import run
from sinepost.cli.samplesize import samplesize
from sinepost.cli.synth import synth
from sinepost.errors import InputError

app = typer.Typer(
    help="From ambulance and emergency department records to a model validated by hospital.",
    epilog="Start with: sinepost init FOLDER [FILE]...",
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    add_completion=False,
    # A pretty traceback can show variables, and so patients' values.
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(init)
app.command()(check)
app.command()(run)
app.command()(status)
app.command()(verify)
app.command()(cache)
app.command()(synth)
app.command()(outcome)
app.command()(evaluate)
app.command()(predict)
app.command()(samplesize)
app.command()(report)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib import metadata

        print(f"sinepost {metadata.version('sinepost')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # XGBoost imports scikit-learn if it can, which takes a second and serves nothing here.
    sys.modules.setdefault("sklearn", None)  # type: ignore[arg-type]
    # With a read-only home matplotlib uses a temporary cache, which needs no warning.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    # A log on Windows cannot hold every letter of a hospital's name.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="sinepost")
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
