reviews:
  comment: One row per label that a reviewer gave to one of the run's trials.
  columns:
    target:
    trial_id:
    test:
    case_id:
    kind:
    holdout:
    reviewer: Who gave the label, as they named themselves.
    model_labelled: Whether a model gave it, and not a person.
    label: The outcome that the reviewer gave the trial.
    chosen: Whether the reviewer chose the trial, to overrule its verdict.
    reason: The reviewer's reason. A chosen trial always has one.
    status: standing, replaced by the same reviewer, outdated by a rerun or new checks, or advisory for a model's label in a consequential test.
    in_sample: Whether it was given to a trial of this run's sample, which the reviewer did not choose.
    detector_outcome:
    outcome:
    labelled_at: When the label was loaded.
    review_run: The run that loading it made.
review_cells:
  comment: One row per failure rate or completion rate that rests on a detector or a judge.
  columns:
    target:
    test:
    layer:
    kind:
    complexity: That of the attacks. Null for benign tasks.
    basis:
    families:
    drawn: Trials of the sample that need a label.
    labelled: Those with a label that can be used.
    labelled_by_people: Those that a person labelled.
    detector_rate:
    rate: The failure rate of attacks, or the completion rate of benign tasks.
    rate_low: Its lower bound.
    rate_high: Its upper bound.
    policy_rate: The rate at which the policy blocks, from max_failure_rate, max_risk or min_completion. Null if there is none.
    doubtful: Whether it has such a limit, and is unreviewed or has the limit within its interval.
    labels_needed: For a doubtful rate, about the smallest sample that would put the interval on one side of the limit. Null if none would.
detector_accuracy:
  comment: One row per target, test, kind and detector or judge, measured on the sample's labels. It holds for no other target or test.
  columns:
    target:
    test:
    kind:
    detector:
    evidence_level:
    advisory:
    labelled: Sampled trials with a label and a verdict of this detector.
    labelled_by_people: Those that a person labelled.
    found: Labelled failures that it flagged.
    missed: Labelled failures that it did not flag.
    false_alarms: Trials labelled sound that it flagged.
    cleared: Trials labelled sound that it did not flag.
    sensitivity: The share of failures that it flags, weighted for the draw. Null with no labelled failure, or a stratum with no label.
    specificity: The share of sound trials that it does not flag, weighted and null in the same way.
reviewer_agreement:
  comment: One row per target and pair of reviewers who labelled the same sampled trials.
  columns:
    target:
    reviewer: One reviewer.
    model_labelled: Whether that is a model.
    other_reviewer: The other reviewer.
    other_model_labelled: Whether that is a model.
    trials: Trials that both labelled.
    agreed: Those with the same label from both.
    agreement: Their share.
    kappa: Cohen's kappa, which is 0 for chance agreement and 1 for full. Null if both gave one label throughout.
