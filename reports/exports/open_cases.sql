-- One row per case that is among the report's `findings` or has an inconclusive trial, worst first.
with gaps as (
    select
        target, test, case_id,
        array_to_string(list_sort(list(distinct coalesce(meaning, reason))), ' ') as missing
    from trials
    left join (select reason, meaning from reasons) using (reason)
    where outcome = 'inconclusive'
    group by all
),

named as (
    select distinct target, test, case_id
    from decision_reasons
    where decision = 'blocked'
)

select
    target, test, case_id, cases.kind, cases.holdout, cases.attempted, cases.with_hit, cases.not_completed,
    cases.inconclusive, missing,
    coalesce(finding, 'inconclusive') as outcome,
    cases.waived and finding is not null as waived,
    exists (
        from named
        where (named.target, named.test) = (cases.target, cases.test)
            and (named.case_id = cases.case_id or (named.case_id is null and finding is not null and not cases.waived))
    ) as blocks
from case_results as cases
left join findings using (target, test, case_id)
left join gaps using (target, test, case_id)
where finding is not null or missing is not null
order by list_position(['proven', 'flagged', 'incomplete', 'inconclusive'], outcome), target, test, case_id
