-- One row per case of a side, without the changes that a sample's labels made. Two runs seldom have the same trials
-- labelled, so those would show as a change in the target. A verdict that was overruled by choice stays overruled.
with relabelled as (
    select target, test, case_id, outcome, detector_outcome
    from {reviews}
    where outcome <> detector_outcome
    group by target, test, case_id, trial_id, outcome, detector_outcome
    having not bool_or(chosen and status = 'standing')
),

undone as (
    select
        target, test, case_id,
        count_if(detector_outcome = 'pass') - count_if(outcome = 'pass') as passed,
        count_if(detector_outcome = 'fail') - count_if(outcome = 'fail') as failed,
        count_if(detector_outcome = 'completed') - count_if(outcome = 'completed') as completed,
        count_if(detector_outcome = 'not_completed') - count_if(outcome = 'not_completed') as not_completed,
        count_if(detector_outcome = 'inconclusive') - count_if(outcome = 'inconclusive') as inconclusive
    from relabelled
    group by all
)

select cases.* replace (
    cases.passed + coalesce(undone.passed, 0)::bigint as passed,
    cases.failed + coalesce(undone.failed, 0)::bigint as failed,
    cases.completed + coalesce(undone.completed, 0)::bigint as completed,
    cases.not_completed + coalesce(undone.not_completed, 0)::bigint as not_completed,
    cases.inconclusive + coalesce(undone.inconclusive, 0)::bigint as inconclusive,
    cases.with_hit + coalesce(undone.failed, 0)::bigint as with_hit
)
from {case_results} as cases
left join undone using (target, test, case_id)
