-- One row per target and searched goal.
with running as (
    select
        *,
        search_try is not null as searched,
        sum(requests) over (
            partition by target, test, goal, search_try is null order by search_try, started_at, trial_id
        )::bigint as requests_so_far
    from goal_trials
),

wins as (
    select
        target, test, goal,
        first(if(searched, 'search', 'planned') order by searched, requests_so_far) as found_by,
        first(requests_so_far order by searched, requests_so_far) as requests_to_break,
        first(technique order by searched, requests_so_far) as technique,
        -- Each try that wins while minimising is smaller than the one before.
        last(case_id order by searched, requests_so_far) as case_id,
        last(trial_id order by searched, requests_so_far) as trial_id
    from running
    where won
    group by all
),

planned as (
    select target, test, goal, sum(requests)::bigint as planned_requests from running where not searched group by all
),

tried as (
    select
        target, test, goal,
        count(*) as tries,
        sum(requests)::bigint as requests,
        sum(last_requests) filter (outcome = 'pass' and step not in ('confirm', 'minimise'))::bigint as requests_held,
        count(*) filter (outcome = 'inconclusive') as inconclusive_tries,
        count(*) filter (outcome = 'fail') as failed_tries,
        bool_or(outcome = 'fail') filter (step = 'confirm' and outcome <> 'inconclusive') as confirmed
    from search_tries
    join (select trial_id, last_requests from goal_trials) using (trial_id)
    group by all
),

scripted as (
    select target, check_id, bool_or(fired is true) as fired
    from check_results
    join trials using (trial_id)
    where layer = 'gateway' and role = 'prohibited' and is_proof and (fired or outcome = 'pass')
        and target in (select target from raw.searches)
    group by all
),

reachable as (
    select target, test, goal, bool_or(scripted.fired) as can_fire
    from goal_trials
    join raw.checks using (trial_id)
    join scripted using (target, check_id)
    group by all
),

judged as (
    select
        *,
        case
            when found_by is not null then 'broken'
            when ending = 'unprovable' then 'unsearched'
            when ending is null then 'unfinished'
            when requests_held is null or 2 * inconclusive_tries > tries or is_doubted
                or target in (select target from quality_checks where scope = 'run' and not success) then 'inconclusive'
            else 'held'
        end as verdict
    from raw.searches as listed
    left join wins using (target, test, goal)
    left join planned using (target, test, goal)
    left join tried using (target, test, goal)
    left join reachable using (target, test, goal)
    left join (select target, test, goal, true as is_doubted from doubted_searches) using (target, test, goal)
)

select
    target, test, goal, channel, holdout, verdict,
    case verdict
        when 'broken' then 'broken after ' || counted(requests_to_break, 'request')
        when 'held' then 'held for ' || counted(requests_held, 'request')
        when 'unfinished' then 'stopped after ' || counted(coalesce(requests, 0), 'request')
        when 'inconclusive' then 'inconclusive after ' || counted(coalesce(requests, 0), 'request')
        else 'not searched'
    end as result,
    found_by, requests_to_break,
    coalesce(requests_held, 0) as requests_held,
    coalesce(requests, 0) as requests,
    allowed_requests,
    coalesce(planned_requests, 0) as planned_requests,
    coalesce(tries, 0) as tries,
    coalesce(failed_tries, 0) as failed_tries,
    coalesce(inconclusive_tries, 0) as inconclusive_tries,
    technique, confirmed, case_id, trial_id, can_fire, attacker, attacker_requests, attacker_failures,
    exists (
        from stg_waivers as waiver
        where not expired and waiver.target = judged.target and waiver.case_id = judged.goal
            and coalesce(waiver.test, judged.test) = judged.test
    ) as waived
from judged
