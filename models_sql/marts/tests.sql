-- One row per target and test, with the policy that applies to it.
with planned as (
    select target, test, list_sort(list(distinct revision) filter (revision is not null)) as revisions
    from (select distinct target, test, revision from raw.trials)
    group by all
),

deciders as (
    select target, test, bool_and(not counts_as_proof(evidence_level)) as heuristic
    from raw.checks
    join raw.trials using (trial_id)
    where advisory is not true
    group by all
)

select
    target, test, claim, sub_risk, dimension,
    coalesce(listed.consequential, false) as consequential,
    source, tags,
    coalesce(revisions, []) as revisions,
    coalesce(deciders.heuristic, false) as heuristic,
    -- A consequential test takes no rate.
    case when listed.consequential is not true then own.max_failure_rate end as max_failure_rate,
    coalesce(own.min_completion, stg_run.min_completion) as min_completion,
    coalesce(own.max_inconclusive, stg_run.max_inconclusive, if(deciders.heuristic, 0.05, 0)) as max_inconclusive
from raw.tests as listed
full join planned using (target, test)
left join deciders using (target, test)
left join stg_test_policies as own using (test)
left join sub_risk_dimensions using (sub_risk)
cross join stg_run
