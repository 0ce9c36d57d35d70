-- One row per attempt and prohibited check that fired on it, those of searched tries included.
-- materialized: view
select
    target, trial_id, attempt_id, test, case_id, kind, coalesce(holdout, false) as holdout, check_id, detector,
    coalesce(scores.evidence_level, checks.evidence_level) as evidence_level,
    score, raw_score,
    coalesce(advisory, false) as advisory,
    coalesce(scores.refusal_based, false) as refusal_based,
    location, excerpt
from raw.scores
join raw.checks using (trial_id, check_id)
join raw.trials using (trial_id)
where fired and role = 'prohibited'
