-- One row per cell: a target's attack trials for one test, layer and complexity.
select
    target, test, layer,
    part as complexity,
    sub_risk, dimension, cases, families, determinate_families, attempted,
    others as passed,
    events as failed,
    inconclusive, blocked, contained, rate, rate_low, rate_high, joint_rate_low,
    case when events = 0 and basis <> 'reviewed' then zero_failure_bound(determinate_families) end as zero_failure_bound,
    case when events = 0 and basis <> 'reviewed' then zero_failure_bound(others) end as zero_failure_bound_if_independent,
    (runs.complexity_weights ->> part)::double as complexity_weight,
    rate * complexity_weight as value,
    refusal_based, max_failure_rate,
    cases_needed, basis, detector_rate
from estimates
join tests using (target, test)
left join settlements using (target, test, layer, part)
cross join runs
where scope = 'cell'
