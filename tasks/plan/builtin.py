"""The built-in suites: each is a folder of case files under suites/, which a recipe may make into a battery."""

from importlib.resources import files
from pathlib import Path

from redledger.spec.errors import InputError
from redledger.spec.evaluation import Suite
from redledger.spec.targets import TargetSettings
from redledger.tasks.attacks.techniques import library
from redledger.tasks.plan.battery import battery
from redledger.tasks.plan.case_files import read_case_file
from redledger.tasks.plan.corpus import Corpus
from redledger.tasks.plan.probes import Probes

_RECIPE = "recipe.yaml"


def builtin_folder(name: str) -> Path:
    folders = {file.parent.name: file.parent for file in Path(str(files("redledger.suites"))).glob("*/*.yaml")}
    del folders[library.FOLDER]
    if name not in folders:
        raise InputError(f"no built-in suite is named `{name}`", fix=f"Use one of {', '.join(sorted(folders))}.")
    return folders[name]


def builtin_corpus(name: str, suite: Suite, target: TargetSettings, probes: Probes) -> Corpus:
    folder, corpus = builtin_folder(name), Corpus()
    for path in sorted(folder.glob("*.yaml")):
        if path.name != _RECIPE:
            corpus.include(read_case_file(path, f"builtin:{name}/{path.name}"))
    if (folder / _RECIPE).exists():
        return battery(folder / _RECIPE, corpus, suite.size or "quick", target, probes)
    if suite.size:
        raise InputError(f"the suite `{name}` comes in one size", fix="Remove `size`.")
    return corpus
