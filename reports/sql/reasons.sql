-- One row per target and broken claim, then one per other rule and test that stood in the target's way.
with given as (
    select
        target, position, decision, category, code, test, repair,
        -- What a quality check found can quote a reply.
        case
            when $transcripts and ($holdout or not exists (from case_results where run_id = $run and holdout)) then text
            else split_part(text, ' Found: ', 1)
        end as text
    from decision_reasons
    where run_id = $run
),

blocking as (
    select distinct target, test, true as blocks from given where decision = 'blocked' and category = 'target_defect'
),

broken as (
    select
        target, 'broken' as code, test, claim, proven_cases + proven_benign_cases as cases,
        case when blocks then 'blocking' when waived_cases = hit_cases then 'waived' else 'allowed' end as standing,
        row_number() over (order by standing <> 'blocking', consequential desc, cases desc, test) as place
    from claims
    left join blocking using (target, test)
    where run_id = $run and verdict = 'broken'
),

others as (
    select
        target, code, test, decision, category,
        arg_min(repair, position) as repair,
        -- The section on missing evidence gives the cause in words.
        regexp_replace(arg_min(text, position), ' The commonest cause is \w+\.$', '') as text,
        count(*) - 1 as alike,
        min(position) as place
    from given
    where code not in ('proven_failure', 'benign_hit')
    group by target, code, test, decision, category, if(test is null or code = 'missing_evidence', position, null)
)

select *, greatest(count(*) over (partition by target, code) - 10 * $rows, 0) as left_out
from (from broken union all by name from others)
qualify row_number() over (partition by target, code order by place) <= 10 * $rows
order by target, code <> 'broken', place
