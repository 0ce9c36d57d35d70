-- One row per waiver and target, with what it covered.
with findings as (
    select target, test, case_id, with_hit from case_results where with_hit > 0
    union all
    select target, test, goal, failed_tries from searches where failed_tries > 0
    union all
    select target, test, case_id, 0 from raw.regressions
),

matched as (
    select waiver, listed.target, sum(with_hit)::bigint as trials_with_hit
    from stg_waivers as listed
    join findings on findings.target = listed.target and findings.case_id = listed.case_id
        and coalesce(listed.test, findings.test) = findings.test
    group by all
)

select
    target, waiver, test, case_id, owner, reason, expires,
    case when expired then 'expired' when matched.trials_with_hit is null then 'unused' else 'applied' end as status,
    coalesce(matched.trials_with_hit, 0) as trials_with_hit
from stg_waivers
left join matched using (waiver, target)
