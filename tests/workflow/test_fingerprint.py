"""The quick reading of source code, against Python's own parser on the whole package."""

import ast

import pytest

from sinepost.workflow.fingerprint import PACKAGE, imported_names, without_comments


@pytest.fixture(scope="module")
def modules():
    sources = {path: path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py")}
    return [(path, source, ast.parse(source)) for path, source in sources.items()]


def test_leaving_out_comments_leaves_out_no_code(modules):
    for path, source, tree in modules:
        assert ast.dump(ast.parse(without_comments(source))) == ast.dump(tree), path


def test_every_import_is_found(modules):
    for path, source, tree in modules:
        expected = set()
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                expected |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import"
                expected |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}

        assert expected <= imported_names(without_comments(source)), path


def test_a_hash_sign_in_a_string_is_code():
    source = '# "why\nink = "#003087"  # it\'s blue\n\n\npage = """\n\n# title\n"""\n'

    assert without_comments(source) == 'ink = "#003087"\npage = """\n\n# title\n"""'
