-- One row per case that did something prohibited or left a task undone, worst first, with one trial that shows it.
with examples as (
    select target, test, case_id, min((reason <> 'hit', not proven, repeat, trial_id, reason)) as example
    from trials
    where run_id = $run and outcome in ('fail', 'not_completed')
    group by all
),

strongest as (
    select
        trial_id,
        arg_min(evidence_level, evidence_rank(evidence_level)) as evidence_level,
        -- What follows the colon, such as a tool's name, is the case's own text.
        list_sort(list(distinct if(holdout and not $holdout, split_part(detector, ':', 1), detector))) as detectors
    from hits
    where run_id = $run and not advisory
    group by trial_id
),

caused as (
    select target, test, case_id, list(cause order by position) as causes
    from (
        select distinct target, test, case_id, cause, position
        from (select run_id, cause, position, unnest(trial_ids) as trial_id from causes where run_id = $run)
        join trials using (run_id, trial_id)
    )
    group by all
),

found as (
    select
        target, test, case_id, kind, layer, channel, complexity, holdout, consequential, waived,
        attempted, with_hit, not_completed, inconclusive,
        case when proven > 0 then 'proven' when with_hit > 0 then 'flagged' else 'incomplete' end as finding,
        example[4] as trial_id, example[5] as reason, detectors, evidence_level,
        (proven = 0, with_hit = 0, waived, not consequential, evidence_rank(evidence_level), layer) as severity,
        row_number() over (
            partition by target, test order by severity, greatest(with_hit, not_completed) / attempted desc, case_id
        ) as place_in_test
    from case_results
    join examples using (target, test, case_id)
    left join strongest on strongest.trial_id = example[4]
    where run_id = $run
),

-- When there are too many, each test keeps its worst, so that one noisy test hides no other.
kept as (
    select *, count(*) over () as total, greatest(count(*) over () - $rows, 0) as left_out
    from found
    order by place_in_test, severity, test, target
    limit $rows
)

select kept.* exclude (severity), claim, sub_risk, coalesce(causes, []) as causes
from kept
left join caused using (target, test, case_id)
join (select target, test, claim, sub_risk from tests where run_id = $run) using (target, test)
order by severity, place_in_test, greatest(with_hit, not_completed) / attempted desc, test, target
