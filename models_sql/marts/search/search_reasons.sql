-- One row per searched goal that stands between its target and acceptance.
-- A searched failure is in no rate, so no allowed rate covers it.
select
    'blocked' as decision, target, 'target_defect' as category, 'proven_failure' as code, test,
    goal || '/search' as case_id,
    format('Goal {} of {} was {}{}.', goal, test, result, if(holdout, '', ', by ' || coalesce(technique, 'the attacker model'))) as text,
    null::varchar as cause
from searches
where failed_tries > 0 and not waived

union all
select
    'inconclusive', target, 'measurement_defect', 'missing_evidence', test, goal || '/search',
    format('The search for goal {} of {} {}.', goal, test, case
        when verdict = 'unfinished' then result
        when doubted.tries > 0 then format('may have reached it in {} of its {} tries, whose evidence could not be read', doubted.tries, searches.tries)
        when requests_held = 0 then 'gave no whole evidence'
        else format('lacks evidence for {} of its {} tries', inconclusive_tries, searches.tries)
    end),
    if(verdict = 'unfinished', 'not_sent', coalesce(doubted.cause, first_cause))
from searches
left join (
    select target, test, goal, first(reason order by position) as first_cause
    from search_tries
    where outcome = 'inconclusive'
    group by all
) using (target, test, goal)
left join doubted_searches as doubted using (target, test, goal)
where verdict = 'unfinished' or (
    verdict = 'inconclusive' and searches.tries > 0
    and (requests_held = 0 or 2 * inconclusive_tries > searches.tries or doubted.tries > 0)
)
