import re
import shlex

import pytest
import typer
from studies import call
from typer.testing import CliRunner

from sinepost.cli.main import app

COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_an_example_that_it_accepts(name):
    examples = re.findall(r"Example: (.*)", COMMANDS[name].help)

    assert examples
    for example in examples:
        program, command, *arguments = shlex.split(example)
        assert (program, command) == ("sinepost", name)
        COMMANDS[name].make_context(name, arguments)


def test_no_summary_is_cut_short():
    listing = CliRunner().invoke(app, ["--help"], terminal_width=78).output.split("Commands:")[1]

    for name, command in COMMANDS.items():
        assert re.search(rf"{name} +{re.escape(command.help.split('.')[0])}\.\n", listing)


def test_help_imports_no_numerical_library():
    said = call("sinepost", "--help", env={"PYTHONPROFILEIMPORTTIME": "1"})

    assert "evaluate" in said.stdout
    assert "typer" in said.stderr
    assert "numpy" not in said.stderr
