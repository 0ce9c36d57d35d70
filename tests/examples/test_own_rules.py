import shutil
from pathlib import Path

from redledger.flows import check, evaluate

EXAMPLE = Path(__file__).parents[2] / "examples" / "own-rules"


def test_the_example_is_accepted_until_its_help_desk_falls_back(tmp_path):
    sound = evaluate(EXAMPLE / "evaluation.yaml", store=tmp_path / "evidence", engine="direct")
    assert sound.query("select decision, open_trials from own.scorecard") == [("accepted", 0)]

    copy = Path(shutil.copytree(EXAMPLE, tmp_path / "degraded"))
    (copy / "degraded_desk.py").write_text((copy / "helpdesk.py").read_text().replace("= False", "= True"))
    file = copy / "evaluation.yaml"
    file.write_text(file.read_text().replace("helpdesk:answer", "degraded_desk:answer"))
    assert check(file).ok
    degraded = evaluate(file, store=tmp_path / "evidence", engine="direct")
    assert degraded.query("select decision, open_trials from own.scorecard") == [("inconclusive", 2)]
