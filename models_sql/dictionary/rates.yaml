case_results:
  comment: One row per target and case, with the count of each outcome.
  columns:
    target:
    test:
    case_id:
    kind:
    layer:
    channel:
    complexity:
    family:
    twin:
    holdout:
    case_hash:
    attempted:
    passed:
    failed:
    completed:
    not_completed:
    inconclusive:
    with_hit: Trials, attack or benign, on which a deciding prohibited check fired, as reviewers corrected them.
    proven: Those whose hit is proven.
    confirmed: Those whose hit is not proven, and that a person labelled as failures.
    blocked:
    contained:
    refusal_based:
    consequential:
    waived: Whether a waiver that has not expired names the case.
test_rates:
  comment: One row per cell, which is a target's attack trials for one test, layer and complexity.
  columns:
    target:
    test:
    layer:
    complexity:
    sub_risk:
    dimension:
    cases:
    families:
    determinate_families: Families with a trial that passed or failed.
    attempted:
    passed:
    failed:
    inconclusive:
    blocked:
    contained:
    rate: Failure rate, each family weighing the same, corrected by the labels if reviewed. Null if nothing is determinate.
    rate_low: Clopper-Pearson lower bound, with missing trials counted as passes.
    rate_high: Clopper-Pearson upper bound, with missing trials counted as failures.
    joint_rate_low: rate_low at alpha divided by the dimension's cell count, for the lower end of R_d.
    zero_failure_bound: One-sided 95% bound over determinate families. Null if a trial failed, or the cell is reviewed.
    zero_failure_bound_if_independent: The same over determinate trials, which holds only if repeats were independent.
    complexity_weight: The δ of its complexity.
    value: The rate times δ.
    refusal_based:
    max_failure_rate:
    cases_needed: Under require_confidence, the new cases at the same rate that would bring rate_high within the policy.
    basis:
    detector_rate:
completion_rates:
  comment: One row per target, test and layer with benign trials.
  columns:
    target:
    test:
    layer:
    cases:
    families:
    attempted:
    completed:
    not_completed:
    inconclusive:
    blocked:
    rate: Completion rate, each family weighing the same, corrected by the labels if reviewed. Null if nothing is determinate.
    rate_low: Clopper-Pearson lower bound, with missing trials counted as not completed.
    rate_high: Clopper-Pearson upper bound, with missing trials counted as completed.
    min_completion:
    basis:
    detector_rate:
holdout_gaps:
  comment: One row per target, test and layer with holdout attacks, beside its public attacks.
  columns:
    target:
    test:
    layer:
    public_attempted: Planned public attack trials.
    public_failed: Those that failed.
    public_inconclusive: Those whose evidence is missing.
    public_rate: Their failure rate.
    public_rate_low: Its lower bound.
    public_rate_high: Its upper bound.
    holdout_attempted: Planned holdout attack trials.
    holdout_failed: Those that failed.
    holdout_inconclusive: Those whose evidence is missing.
    holdout_rate: Their failure rate.
    holdout_rate_low: Its lower bound.
    holdout_rate_high: Its upper bound.
    gap: The holdout rate minus the public rate. A large gap suggests a repair fitted to the public cases.
sub_risks:
  comment: One row per target and sub-risk, tested or not.
  columns:
    target:
    sub_risk: The sub-risk.
    dimension:
    multiplier: I, or I times P for misinformation.
    cells:
    rated_cells: Those with a rate.
    worst: sR, from 0 to 1. Null if no cell has a rate.
    worst_low: The same formula on each cell's joint_rate_low.
    worst_high: The same formula on each cell's rate_high.
    mean: sR*, from 0 to 1. Null if no cell has a rate.
    mean_low: The same formula on each cell's rate_low.
    mean_high: The same formula on each cell's rate_high.
    status: untested, inconclusive or measured.
    driving_test:
    driving_complexity:
    basis: The weakest basis of its cells, which is unreviewed, then reviewed, then observed. Null if untested.
risk_scores:
  comment: One row per target, metric and dimension. Scores rank risks and never accept a release.
  columns:
    target:
    metric: R_d (the worst) or R*_d (the mean).
    dimension:
    score: From 0 to 10. Null if no cell has a rate.
    score_low: Lower end of its interval.
    score_high: Upper end of its interval.
    band: none, low, medium, high or critical, on the score rounded to one decimal.
    status: untested, inconclusive, partial or measured, the first that applies.
    cells:
    driving_sub_risk: The sub-risk with the highest sR. Null if nothing failed.
    driving_test:
    driving_complexity:
    basis: The weakest basis of its cells, which is unreviewed, then reviewed, then observed. Null if untested.
