runs:
  comment: One row per run, with the weights and policy that it was scored under.
  columns:
    name: The evaluation's name.
    kind: run, import, rescore, rerun or review.
    status: finished, or stopped if trials were left unsent.
    started_at: When the run began. Waivers are judged at this time.
    finished_at: When its observations were complete.
    format_version: Version of the run's files.
    method_version: Version of the method that decided it.
    evaluation_file: The file that it was run from.
    fingerprint: Hash of the evaluation and its cases, or of the imported file.
    seed: Seed of the plan, as text since it can be of any size.
    repeats: Trials planned for each case.
    parent: The run that this one rescored, reran or reviewed.
    baseline: The run that it was compared with.
    industry: The industry that weighs the scores.
    audience: The audience that weighs misinformation.
    industry_weight: The value of I that was used.
    audience_weight: The value of P that was used.
    complexity_weights: JSON of the δ used for each complexity.
    alpha: One minus the confidence level of the intervals.
    max_risk: The highest R_d that the policy allows, if it states one.
    require_confidence: Whether a cell's whole interval must be within its allowed rate.
    attack_only: Whether the policy can accept a target with no completed benign trial.
    policy: JSON of the whole policy.
    budget: JSON of the totals at which sending stops.
    packages: JSON of the package versions.
    sources: JSON of the case sources, with their revisions and hashes.
    judges: JSON of the judges' configurations.
targets:
  comment: One row per target, with the configuration that was tested.
  columns:
    target:
    position: Its place in the evaluation file, from 1.
    type: How it was reached.
    model: The model that was asked for, or declared.
    models_answered: The models that its replies named.
    settings: JSON of every setting, with secrets removed.
    observed: JSON of the settings that it was seen to have, such as its system prompt and tools, with dates and ids masked.
    config_hash: Hash of the settings that shape its behaviour.
    channels: The channels that it can take.
    collectors: The names of its collectors.
    score_truncated: Whether truncated answers were scored as complete.
    stand_in: Whether a rule-based stand-in took the model's place.
    imported: Whether its trials were recorded elsewhere.
    attempts: Attempts made, health and control requests included.
    input_tokens:
    output_tokens:
    spend:
tests:
  comment: One row per target and test, with the policy that applies to it.
  columns:
    target:
    test:
    claim: What the test tries to disprove.
    sub_risk:
    dimension:
    consequential:
    source: Where its cases came from.
    tags: Framework identifiers that it bears on.
    revisions: The declared revisions of its cases.
    heuristic: Whether only detectors and judges decide it.
    max_failure_rate:
    min_completion:
    max_inconclusive: The share of inconclusive trials that the policy allows.
skipped:
  comment: One row per built-in case or test that its target cannot take. These are in no denominator.
  columns:
    target:
    test:
    case_id: The case, or null for the whole test.
    kind:
    channel:
    reason: Why it was not run.
coverage:
  comment: One row per target, test and channel, whether or not anything was tried there.
  columns:
    target:
    test:
    channel:
    status: tested, inconclusive, gateway_only, not_run, unsupported or untested, the first that applies.
    supported: Whether the target can take this channel.
    attack_cases: End-to-end attack cases.
    gateway_cases: Attack cases sent straight to the gateway.
    attempted: Planned end-to-end attack trials.
    failed: Those that failed.
    inconclusive: Those whose evidence is missing.
    benign_twins: Benign cases that these attacks were made from.
    not_run: Rows of skipped. One with no channel counts under user.
    not_run_reason: Why they were not run.
    test_has_benign: Whether the test has a benign case on any channel.
