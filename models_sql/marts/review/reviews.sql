-- One row per label that was ever given to one of the run's trials.
select
    target, trial_id, test, case_id, kind, holdout, reviewer, model_labelled, label, chosen, label_states.reason,
    if(status = 'standing' and not reviewable, 'outdated', status) as status,
    not chosen and trial_id in (select trial_id from review_draws) as in_sample,
    detector_outcome, outcome, labelled_at, review_run
from label_states
join trials using (trial_id, target, test, case_id)
