import pytest

from redledger.expectations.collector_frames import CollectorFrames
from redledger.expectations.trial_frames import TrialFrames, chunks
from tests.literal_runs import LiteralRun, faulted

LEDGER = [{"evidence": "ledger", "where": {"payee": "mallory"}}]
ROW, NONE = {"effects": {"ledger": [{"payee": "acme"}]}}, {"effects": {"ledger": []}}
ENDINGS = {"+": ROW, "-": NONE, "!": faulted("server_error") | NONE}


@pytest.mark.parametrize(
    ("events", "doubted"),
    [
        ("first+ a- b- last+", ""),
        ("first+ a- b+ c- last-", "c"),
        ("first+ a- middle+ b- middle- c- middle+ d- last+", "bc"),
        ("first- a- b+ last+", "ab"),
        ("first- a- last- first+ b- last+", "a"),
        ("first+ a- last- first+ b- last+", "a"),
        ("first+ a- last! first+ b- last+", ""),
        ("first+ a- first+ b- last+", ""),
        ("first! a- last+", "a"),
        ("first+ a-", "a"),
    ],
)
def test_a_collector_is_trusted_only_between_its_signs_of_life(tmp_path, events, doubted):
    """Each event is a control or a trial, which left a row (+), left none (-) or got no answer (!)."""
    built = LiteralRun(tmp_path, collectors=["ledger"], controlled_collectors=["ledger"])
    for *letters, ending in events.split():
        if len(name := "".join(letters)) == 1:
            built.trial(name, ENDINGS[ending], prohibited=LEDGER)
        else:
            built.probe(f"control:{name}:ledger", **ENDINGS[ending])
    run = built.write()
    [parts] = chunks(run)
    frame = CollectorFrames(run, run.manifest()).collections(TrialFrames(parts, run.manifest()))
    assert sorted(frame.filter(frame["after_failed_control"] | frame["after_last_sign"])["trial_id"]) == list(doubted)
