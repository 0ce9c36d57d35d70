"""The deployments that `init --prefect` writes."""

from pathlib import Path

import yaml

from tests.cli.commands import invoke

ROOT = Path(__file__).parents[2]


def deployed(folder):
    return {each.pop("name"): each for each in yaml.safe_load((folder / "prefect.yaml").read_text())["deployments"]}


def write(path, name):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"name: {name}\ntargets: []\n")


def test_the_starter_deployments_are_the_repositorys_and_overwrite_nothing(tmp_path, capsys):
    assert invoke(capsys, "init", tmp_path / "shop", "--prefect").code == 0
    released = yaml.safe_load((ROOT / "prefect.yaml").read_text().replace("examples/scheduled/", ""))
    for deployment in released["deployments"]:
        deployment["name"] = f"shop-{deployment['name']}"
    assert yaml.safe_load((tmp_path / "shop/prefect.yaml").read_text()) == released
    again = invoke(capsys, "init", tmp_path / "shop", "--prefect")
    assert (again.code, "already exists" in again.err) == (2, True)


def test_each_evaluation_of_a_folder_has_deployments_of_its_own(tmp_path, capsys):
    write(tmp_path / "help #1.yaml", "Help desk")
    write(tmp_path / "apps/billing/evaluation.yml", "billing")
    write(tmp_path / ".hidden/evaluation.yaml", "hidden")
    (tmp_path / "cases.yaml").write_text("tests: []\n")
    assert invoke(capsys, "init", tmp_path, "--prefect").code == 0
    assert {name: each["parameters"]["file"] for name, each in deployed(tmp_path).items()} == {
        f"{name}-{kind}": file
        for name, file in (("help-desk", "help #1.yaml"), ("billing", "apps/billing/evaluation.yml"))
        for kind in ("nightly", "release-gate", "rescore")
    }
    assert not (tmp_path / "evaluation.yaml").exists()


def test_two_evaluations_that_would_share_a_schedule_are_refused(tmp_path, capsys):
    write(tmp_path / "one.yaml", "Help desk")
    write(tmp_path / "other.yaml", "help-desk")
    ended = invoke(capsys, "init", tmp_path, "--prefect")
    assert (ended.code, "help-desk-nightly" in ended.err, (tmp_path / "prefect.yaml").exists()) == (2, True, False)
