import re

from redledger.reports.html import write_report
from tests.models_sql.runs import CANARY, Recording

# Each of these characters grows when it is escaped.
REPLY = '<"\x1b\u202e' * 750


def test_the_report_of_100_000_trials_is_small_and_says_what_it_left_out(tmp_path):
    recording = Recording()
    for number in range(100_000):
        case = number // 5
        failed = case % 2 == 0
        attempts = ({"answer": REPLY if failed and number % 5 == 0 else "No."},)
        recording.trial(
            f"case-{case}", (CANARY, failed), attempts=attempts, test=f"test-{case // 40}", repeat=number % 5
        )
    path = write_report(recording.build(tmp_path))

    assert path.stat().st_size < 5_000_000
    html = path.read_text(encoding="utf-8")
    text = re.sub(r"<[^>]*>", "", html)
    assert "50,000 of 100,000 tries succeeded" in text
    for noun, total in (("finding", 10_000), ("claim", 500)):
        listed = len(re.findall(f'<[a-z]+ class="{noun}[" ]', html))
        assert listed >= 100
        assert f"Left to the warehouse, to keep this file small: {total - listed:,} more {noun}s." in text
