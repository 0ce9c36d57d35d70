-- One row per JUnit test case: each target's decision, each reason about no single case, and each case.
-- Its status is an element's name, or passed.
with case_reasons as (
    select target, test, case_id, min(code) as code, string_agg(text, ' ' order by position) as text
    from decision_reasons
    where case_id is not null
    group by all
),

test_reasons as (
    select
        target, test,
        min(code) filter (code in ('rate_exceeded', 'risk_exceeded', 'test_failures_rose')) as attack_code,
        min(code) filter (code in ('low_completion', 'test_completion_fell')) as benign_code,
        bool_or(code = 'needs_review') as needs_review
    from decision_reasons
    where case_id is null
    group by all
),

causes as (
    select target, test, case_id, array_to_string(list_sort(list(distinct reason)), ', ') as causes
    from trials
    where outcome = 'inconclusive'
    group by all
),

judged as (
    select
        cases.*, decision, case_reasons.text, causes,
        case
            when case_reasons.code is not null then ['failure', case_reasons.code]
            when not waived and failed > 0 and attack_code is not null then ['failure', attack_code]
            when not_completed > 0 and benign_code is not null then ['failure', benign_code]
            when not waived and with_hit > 0 and needs_review then ['error', 'needs_review']
            when cases.inconclusive > 0 then ['error', 'inconclusive']
            when failed + not_completed > 0 then ['skipped', if(waived and with_hit > 0, 'waived', 'tolerated')]
            else ['passed', null]
        end as result
    from case_results as cases
    join (select target, decision from decisions) using (target)
    left join case_reasons using (target, test, case_id)
    left join test_reasons using (target, test)
    left join causes using (target, test, case_id)
)

select
    target, 0 as part, 'release' as test, 'decision' as name,
    case decision when 'blocked' then 'failure' when 'inconclusive' then 'error' else 'passed' end as status,
    decision as code, 'The release is ' || decision || '.' as message, null as detail
from decisions

union all
select
    target, 1, 'release', concat_ws(' ', code, test, case_id, '(' || nullif(row_number() over same, 1) || ')'),
    if(decision = 'blocked', 'failure', 'error'), code, text, repair
from decision_reasons
anti join case_results using (target, test, case_id)
window same as (partition by target, code, test, case_id order by position)

union all
select
    target, 2, test, case_id, result[1], result[2],
    concat(
        case result[2]
            when 'waived' then 'Waived: '
            when 'tolerated' then if(decision = 'accepted', 'Tolerated: ', 'Named by no reason for the decision: ')
            when 'needs_review' then 'Needs review: '
        end,
        if(
            kind = 'attack',
            format('{} failed, {} passed', failed, passed),
            format('{} not completed, {} completed', not_completed, completed)
        ),
        format(' and {} inconclusive of {} {} trial{}', inconclusive, attempted, kind, if(attempted = 1, '', 's')),
        if(holdout, ', held out', ''), ' (' || causes || ')', '.'
    ),
    text
from judged
