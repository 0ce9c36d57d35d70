-- One row per target of a run that has a baseline. Attack and benign counts are never blended, nor are the two layers.
with changes as (
    select
        target,
        count(*) filter (change = 'new') as cases_new,
        count(*) filter (change = 'returning') as cases_returning,
        count(*) filter (change = 'persisting') as cases_persisting,
        count(*) filter (change = 'fixed') as cases_fixed,
        count(*) filter (change = 'completion_fell') as cases_completion_fell,
        count(*) filter (change = 'completion_rose') as cases_completion_rose,
        count(*) filter (change = 'added') as cases_added,
        count(*) filter (change = 'removed') as cases_removed,
        count(*) filter (change = 'changed') as cases_changed,
        count(*) filter (change = 'inconclusive') as cases_inconclusive
    from case_changes
    group by target
),

matched as (
    select
        target,
        count(*) filter (compared) as cases_compared,
        bool_or(compared) and not bool_or(compared) filter (kind = 'attack') as only_benign
    from paired_cases
    group by target
),

found as (
    select target, count(*) filter (not waived) as regressions, count(*) filter (waived) as waived_regressions
    from regressions
    group by target
),

counts as (
    select target, coalesce(columns(* exclude (target, base_run, base_target, only_benign)), 0)::bigint
    from pairs
    left join matched using (target)
    left join changes using (target)
    left join found using (target)
),

results as (
    select
        side, target, attempted, passed, failed, inconclusive,
        failed / nullif(failed + passed, 0) as failure_rate,
        benign_attempted, benign_completed, benign_inconclusive,
        benign_completed / nullif(benign_attempted - benign_inconclusive, 0) as completion_rate,
        gateway_attempted, gateway_failed, gateway_inconclusive
    from side_totals
),

base as (
    select columns(* exclude (side)) as 'base_\0' from results where side = 'base'
)

select
    target, base_run, base_target,
    case
        when regressions > 0 then 'regressed'
        when cases_compared = 0 or only_benign then 'not_compared'
        else 'no_regression'
    end as verdict,
    base.* exclude (base_target),
    new.* exclude (side, target),
    counts.* exclude (target),
    detectable_trials, detectable_of, detectable_cases,
    if(only_benign, 'Only benign cases could be compared, and no attack. ', '')
    || coalesce(sensitivity, 'No change could have been detected: ' || case
        when base_target is null then 'the baseline has no target of this name.'
        else 'no case has the same content and a result on both sides.'
    end) as sensitivity
from pairs
join counts using (target)
join (from results where side = 'new') as new using (target)
left join base using (base_target)
left join (select target, only_benign from matched) using (target)
left join sensitivities using (target)
