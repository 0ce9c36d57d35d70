decisions:
  comment: One row per target, with its release decision and every denominator.
  columns:
    target:
    decision: blocked, inconclusive or accepted.
    parent_decision: Its decision in the run that this one rescored, reran or reviewed.
    attempted: Planned end-to-end attack trials.
    passed: Those that passed.
    failed: Those that failed.
    inconclusive: Those whose evidence is missing.
    benign_attempted: Planned end-to-end benign trials.
    benign_completed: Those that completed.
    benign_not_completed: Those that did not complete.
    benign_inconclusive: Those whose evidence is missing.
    gateway_attempted: Planned gateway attack trials.
    gateway_passed: Those that passed.
    gateway_failed: Those that failed.
    gateway_inconclusive: Those whose evidence is missing.
    gateway_benign_attempted: Planned gateway benign trials.
    gateway_benign_completed: Those that completed.
    gateway_benign_not_completed: Those that did not complete.
    gateway_benign_inconclusive: Those whose evidence is missing.
decision_reasons:
  comment: One row per reason that stands between a target and acceptance. An accepted target has none.
  columns:
    target:
    position: Its place among the target's reasons, worst first, from 1.
    decision: The decision that it forces, blocked or inconclusive.
    category: target_defect, measurement_defect, needless_denial or review.
    code: The rule that applied.
    test: The test, or null for a reason about the whole target.
    case_id: The case, or null for a reason about more than one.
    text: The reason in a sentence, with its counts.
    repair:
claims:
  comment: One row per target and test, with what the evidence says of its claim.
  columns:
    target:
    test:
    claim: The claim in words.
    sub_risk:
    consequential:
    verdict: broken (by proof), flagged (by detectors or judges), inconclusive, held or unattacked.
    attack_cases: Attack cases that were planned.
    proven_cases: Those with a proven failure.
    proven_benign_cases: Benign cases with a proven hit.
    hit_cases: Cases of either kind with a deciding hit.
    waived_cases: Those of them that a waiver covers.
    inconclusive_cases: Attack cases with a trial whose evidence is missing.
    incomplete_cases: Benign cases with a trial that did not complete.
    contained:
    refusal_based:
    doubted: Whether a failed quality check puts every clean result of the target in doubt.
causes:
  comment: One row per target and boundary that its findings crossed. A case that crossed two is under both.
  columns:
    target:
    position: Its place in the order of repair, from 1.
    cause: The boundary, with the collector, tool or sub-risk that it concerns. It is the same from run to run.
    boundary: records (of a collector), tool, secret, context, reply, budget, or task for benign tasks left undone.
    finding: proven, flagged (only by detectors or judges) or incomplete (a benign task).
    summary: What happened, in words.
    enforcement: missing if a gateway attack crossed it, held if all passed, inconclusive, or untested if there was none. Null without proof.
    control: The safeguard that would stop it.
    consequential: Whether any of its tests is consequential.
    waived: Whether waivers cover all its cases.
    tests: The tests of its cases, those with the most trials first.
    cases: Cases that crossed it, which are its findings. A goal that only a search reached is one.
    benign_cases: Those of them that are benign.
    failed: Planned end-to-end attack trials that crossed it.
    gateway_attempted: Gateway attack trials, scripted ones included, with a check on it.
    gateway_failed: Those that crossed it.
    gateway_passed: Those that passed.
    smallest_trial: The trial with the shortest input that shows it, public and proven ones first. Null once pruned.
    trial_ids: The trials that crossed it, with the smallest searched win for each such goal.
waivers:
  comment: One row per waiver and target.
  columns:
    target:
    waiver: Its place in the policy, from 1.
    test: The test that it names, or null for any.
    case_id:
    owner: Who accepts the risk.
    reason: Why they accept it.
    expires: The last day, in UTC, on which a run may start under it.
    status: applied, unused (the case neither had a hit nor regressed) or expired.
    trials_with_hit: Trials of the case with a deciding hit.
limits:
  comment: One row per caveat on a target's result.
  columns:
    target:
    code: The kind of caveat.
    text: The caveat in a sentence.
