-- One row per reason that stands between a target and acceptance: all that apply, worst first.
with found as (
    select 'blocked' as decision, * from blocking_reasons
    union all by name
    select 'inconclusive' as decision, * from doubting_reasons
    union all by name
    from search_reasons
    union all by name
    from review_reasons
)

select
    target,
    row_number() over (
        partition by target order by decision, category <> 'target_defect', category, code, test, case_id, text
    ) as position,
    decision, category, code, test, case_id, text,
    -- Only a comparison brings codes of its own.
    coalesce(reasons.repair, (select repair from reasons where reason = 'regression')) as repair
from found
left join reasons on reasons.reason = coalesce(cause, code)
