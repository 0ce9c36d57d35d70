-- One row per searched goal of a side, as a case with one trial in a layer of its own, which is in no total or test.
-- Two searches are alike if they have the same budget, and the same case in its plainest wording.
with goals as (
    select target, test, goal, holdout, waived, verdict, allowed_requests from {searches} where verdict <> 'unsearched'
),

plainest as (
    select
        goals.target, goals.test, goal, bool_or(consequential) as consequential,
        first(case_hash order by case_id not in (goal, goal || '/plain'), case_id) as planned_hash
    from goals
    join {case_results} as cases
        on (cases.target, cases.test) = (goals.target, goals.test) and starts_with(case_id || '/', goal || '/')
    group by all
)

select
    target, test, goal || '/search' as case_id, 'attack' as kind, 'search' as layer, holdout, consequential, waived,
    planned_hash || '/' || allowed_requests as case_hash,
    1 as attempted, (verdict = 'held')::int as passed, (verdict = 'broken')::int as failed, 0 as completed,
    0 as not_completed, 1 - passed - failed as inconclusive, failed as with_hit
from goals
left join plainest using (target, test, goal)
