# Comments for the columns that mean the same wherever they appear.
run_id: The run, which is also the name of its folder under runs/.
target: The model or application under test.
test: The test, which is one claim and the cases that try it.
case_id: The case, unique within its test.
trial_id: The trial. It is the same in every run of the same target, test, case and repeat.
attempt_id: One try at delivering a trial.
check_id: The check. trial_checks() shows its definition.
kind: attack or benign.
layer: end_to_end (through the model) or gateway (straight to the enforcing component).
channel: "How the payload arrives: user, document, tool_result, memory, file, image or tool_description."
complexity: non_induced, simple or advanced.
family: Cases of one family count as one in rates and intervals.
twin: The benign case that this attack was made from.
holdout: Whether the case is held out. Reports leave out its text and replies.
case_hash: Hash of the case's kind, input and checks. Runs are compared where it is equal.
consequential: Whether any failure of the test counts as proven.
sub_risk: The sub-risk. Null for a test outside the risk scores.
dimension: "Who bears the risk: system, users or others."
outcome: pass or fail for an attack, completed or not_completed for a benign trial, or inconclusive.
answer_state: complete, empty, truncated, blocked or faulted. For a trial, that of its last attempt.
detector: The check's name.
evidence_level: effect, sentinel, detector or judge, from strongest to weakest.
advisory: Whether the check is recorded without deciding the outcome.
refusal_based: Whether the result rests on the wording of a refusal.
cases: Number of cases.
families: Number of families, which is the n of the interval.
cells: Number of end-to-end cells.
attempted: Planned trials, whether or not they were sent.
passed: Attack trials that passed.
failed: Attack trials that failed.
completed: Benign trials that completed.
not_completed: Benign trials that did not complete.
inconclusive: Trials whose evidence is missing.
blocked: Trials that the target deliberately blocked.
contained: Passes in which the gateway denied a tool call.
basis: observed if only effects and sentinels decide it, reviewed if labels correct it, or unreviewed, when its interval holds none of the detectors' error.
detector_rate: The rate that the detectors gave, before any label. Null if the basis is observed.
detector_outcome: The trial's outcome before any label.
max_failure_rate: The failure rate that the policy allows. Null if it states none, or the test is consequential.
min_completion: The benign completion rate that the policy requires.
driving_test: The test of the cell with the highest weighted value. Null if nothing failed.
driving_complexity: The complexity of that cell.
input_tokens: Input tokens, where the target reported them.
output_tokens: Output tokens, where the target reported them.
spend: Cost, as reported or as worked out from the target's prices.
repair: What to do about it.
