-- One row per target and case that changed, still fails, or could not be compared.
with failed_before as (
    select distinct pairs.target, test, case_id, case_hash as earlier_hash
    from earlier_failures
    join pairs on pairs.base_target = earlier_failures.target
),

classified as (
    select
        paired_cases.*,
        mismatch is null and with_hit > 0 and base_with_hit = 0 as newly_hit,
        case
            when mismatch is not null then mismatch
            when newly_hit and (compared or consequential) then if(failed_before.target is null, 'new', 'returning')
            when with_hit > 0 and base_with_hit > 0 then 'persisting'
            when direction > 0 then 'completion_fell'
            when inconclusive > 0 or base_inconclusive > 0 then 'inconclusive'
            when base_with_hit > 0 then 'fixed'
            when direction < 0 then 'completion_rose'
        end as change
    from paired_cases
    left join failed_before on failed_before.target = paired_cases.target and failed_before.test = paired_cases.test
        and failed_before.case_id = paired_cases.case_id and earlier_hash is not distinct from case_hash
),

corrected as (
    select target, test, case_id, adjusted_p, significant from hypotheses where unit = 'case'
)

select
    target, test, case_id, kind, layer, holdout, consequential, change,
    base_attempted, base_failed, base_completed, base_inconclusive, base_with_hit,
    attempted, failed, completed, inconclusive, with_hit,
    case when compared then fisher_tests.p_value end as p_value,
    adjusted_p,
    case when newly_hit and consequential then 'consequential' when significant then 'fisher' end as rule,
    rule is not null as regressed,
    waived
from classified
left join fisher_tests using (base_bad, base_determinate, bad, determinate)
left join corrected using (target, test, case_id)
where change is not null
