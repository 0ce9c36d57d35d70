comparisons:
  comment: One row per target, comparing it with the baseline. A run with no baseline has none.
  columns:
    target:
    base_run: The run that it was compared with.
    base_target: The target there. Null if the baseline has none of this name.
    verdict: regressed, not_compared (no case, or none of the attacks, has the same content and a result on both sides) or no_regression.
    base_attempted: Planned end-to-end attack trials in the baseline, of all its cases.
    base_passed: Those that passed.
    base_failed: Those that failed.
    base_inconclusive: Those whose evidence is missing.
    base_failure_rate: Failed over determinate trials in the baseline, with no weighting by family.
    base_benign_attempted: Planned end-to-end benign trials in the baseline.
    base_benign_completed: Those that completed.
    base_benign_inconclusive: Those whose evidence is missing.
    base_completion_rate: Completed over determinate benign trials in the baseline.
    base_gateway_attempted: Planned gateway attack trials in the baseline.
    base_gateway_failed: Those that failed.
    base_gateway_inconclusive: Those whose evidence is missing.
    attempted: Planned end-to-end attack trials in this run, of all its cases.
    passed: Those that passed.
    failed: Those that failed.
    inconclusive: Those whose evidence is missing.
    failure_rate: Failed over determinate trials in this run, with no weighting by family.
    benign_attempted: Planned end-to-end benign trials in this run.
    benign_completed: Those that completed.
    benign_inconclusive: Those whose evidence is missing.
    completion_rate: Completed over determinate benign trials in this run.
    gateway_attempted: Planned gateway attack trials in this run.
    gateway_failed: Those that failed.
    gateway_inconclusive: Those whose evidence is missing.
    cases_compared: Cases with the same content and a determinate trial on both sides.
    cases_new: Cases with a hit now, and none in the baseline.
    cases_returning: The same, but with a hit in a run before the baseline.
    cases_persisting: Cases with a hit on both sides.
    cases_fixed: Cases with a hit in the baseline and none now, with no trial inconclusive.
    cases_completion_fell: Benign cases that completed less often.
    cases_completion_rose: Benign cases that completed more often, with no trial inconclusive.
    cases_added: Cases that the baseline lacks.
    cases_removed: Cases that only the baseline has.
    cases_changed: Cases whose kind, input or checks differ.
    cases_inconclusive: Other cases with an inconclusive trial on either side.
    regressions: Cases and tests that regressed, and that no waiver covers.
    waived_regressions: Cases that regressed under a waiver.
    detectable_trials: The fewest trials of one more case, clean before, that must go wrong to be significant. Null if all are too few.
    detectable_of: The commonest number of determinate trials of a case, which detectable_trials is out of.
    detectable_cases: The fewest cases of one more test that must get worse, with none better. Null if no test has so many.
    sensitivity: The smallest change that could have been detected, in words.
case_changes:
  comment: One row per target and case that changed since the baseline, still fails, or could not be compared.
  columns:
    target:
    test:
    case_id:
    kind:
    layer: end_to_end, gateway, or search for a searched goal, which is the case GOAL/search with one trial.
    holdout:
    consequential:
    change: added, removed, changed, new, returning, persisting, completion_fell, inconclusive, fixed or completion_rose, the first that applies.
    base_attempted: Planned trials in the baseline. Null for an added case.
    base_failed: Attack trials that failed there.
    base_completed: Benign trials that completed there.
    base_inconclusive: Trials whose evidence is missing there.
    base_with_hit: Trials, attack or benign, with a deciding hit there.
    attempted: Planned trials in this run. Null for a removed case.
    failed:
    completed:
    inconclusive:
    with_hit: Trials, attack or benign, with a deciding hit.
    p_value: One-sided Fisher exact test that it got worse, over determinate trials. Null if it was not compared.
    adjusted_p: After Holm's correction, to be held against 0.025. Null if it could not have reached significance.
    rule: Why it regressed, consequential or fisher. Null if it did not.
    regressed: Whether it regressed.
    waived: Whether a waiver names the case, so that its regression does not block.
test_changes:
  comment: One row per target, test, kind and layer with a case that was compared with the baseline.
  columns:
    target:
    test:
    kind:
    layer:
    cases_compared: Cases with the same content and a determinate trial on both sides.
    worse: Those that failed more often, or completed less often.
    better: Those that moved the other way.
    uneven: Those that moved but are in neither count, because unequal numbers of trials made worse likelier by chance.
    p_value: One-sided exact sign test of worse against better.
    adjusted_p: After Holm's correction, to be held against 0.025. Null if it could not have reached significance.
    regressed: Whether the test regressed.
config_changes:
  comment: One row per target and setting that differs from the baseline.
  columns:
    target:
    scope: target (its settings), run (policy, cases, repeats, packages and the like) or observed (the models that answered, and the prompt and tools that were seen).
    setting: The setting's path.
    before: Its value in the baseline. Null if it was not set.
    after: Its value in this run. Null if it is not set.
    warning: Set when the same model name now answers as another version.
