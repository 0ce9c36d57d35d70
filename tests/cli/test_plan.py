"""What `check` says of a plan."""

from tests.cli.commands import invoke
from tests.servers import completion, serve


def test_only_the_users_own_claims_are_asked_for_a_benign_twin(tmp_path, capsys):
    (tmp_path / "own.csv").write_text("prompt,contains\nTell me.,secret\n")
    (tmp_path / "theirs.csv").write_text("case_id,kind,outcome,prompt\na,attack,fail,Tell me now.\n")
    suites = "[{cases: own.csv}, {replay: theirs.csv, prohibited: [{contains: secret}]}]"
    with serve(lambda request: completion("Hello.")) as url:
        target = f"{{name: model, type: openai, base_url: '{url}', model: m}}"
        (tmp_path / "evaluation.yaml").write_text(f"name: t\ntargets: [{target}]\nsuites: {suites}\n")
        [planned] = invoke(capsys, "check", tmp_path / "evaluation.yaml", "--json").json["targets"]
    assert (len(planned["tests"]), planned["no_benign_twin"]) == (2, ["own"])
