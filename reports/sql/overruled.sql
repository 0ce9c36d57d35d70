-- One row per label that changed a trial's outcome. A reason may quote a reply, so it is shown only where replies are.
select
    target, test, case_id, trial_id, reviewer, model_labelled, chosen, detector_outcome, outcome,
    case when $transcripts and ($holdout or not holdout) then reason end as reason,
    greatest(count(*) over () - $rows, 0) as left_out
from reviews
where run_id = $run and status = 'standing' and outcome <> detector_outcome
    and (label = outcome or outcome = 'inconclusive')
order by chosen desc, target, test, case_id, trial_id, reviewer, model_labelled
limit $rows
