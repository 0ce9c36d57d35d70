import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from tests.docs.pages import ROOT

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
PROJECT = PYPROJECT["project"]
REQUIREMENTS = [
    *PROJECT["dependencies"],
    *(each for extra in PROJECT["optional-dependencies"].values() for each in extra),
]
NEWER_STANDARD_LIBRARY = {"compression"}


def normalised(requirement):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def imported_packages():
    for folder in PYPROJECT["tool"]["setuptools"]["package-dir"].values():
        for file in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.Import):
                    yield from (alias.name.partition(".")[0] for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    yield node.module.partition(".")[0]


def test_every_imported_package_is_declared():
    declared, distributions = set(map(normalised, REQUIREMENTS)), packages_distributions()
    imported = set(imported_packages()) - sys.stdlib_module_names - NEWER_STANDARD_LIBRARY - {"redledger"}
    assert "httpx" in imported
    assert (
        sorted(name for name in imported if not declared & set(map(normalised, distributions.get(name, [name])))) == []
    )


def test_every_requirement_has_a_lowest_version():
    assert [each for each in REQUIREMENTS if not re.search(r"[>=]=\d", each.partition(";")[0])] == []
