-- One row per group of trials that gets a rate: a cell, a test's benign trials, or its public or holdout attacks.
-- Each family weighs the same. An event is a failed attack or a completed benign task.
with detector_cases as (
    select distinct target, test, case_id
    from raw.checks
    join raw.trials using (trial_id)
    where advisory is not true and not counts_as_proof(evidence_level)
),

scoped as (
    select if(kind = 'attack', 'cell', 'benign') as scope, if(kind = 'attack', complexity, null) as part, *
    from case_results
    union all
    select 'holdout', if(holdout, 'holdout', 'public'), *
    from case_results
    semi join (select target, test from case_results where holdout and kind = 'attack') using (target, test)
    where kind = 'attack'
),

families as (
    select
        scope, target, test, layer, part, family,
        count(*) as cases,
        sum(attempted)::bigint as attempted,
        sum(failed + completed)::bigint as events,
        sum(passed + not_completed)::bigint as others,
        sum(blocked)::bigint as blocked,
        sum(contained)::bigint as contained,
        bool_or(refusal_based) as refusal_based,
        bool_or(detector_cases.case_id is not null) as rests_on_detector
    from scoped
    left join detector_cases using (target, test, case_id)
    group by all
)

select
    scope, target, test, layer, part,
    sum(cases)::bigint as cases,
    count(*) as families,
    count(*) filter (families.events + families.others > 0) as determinate_families,
    sum(families.attempted)::bigint as attempted,
    sum(families.events)::bigint as events,
    sum(families.others)::bigint as others,
    sum(families.attempted - families.events - families.others)::bigint as inconclusive,
    sum(blocked)::bigint as blocked,
    sum(contained)::bigint as contained,
    bool_or(refusal_based) as refusal_based,
    if(bool_or(rests_on_detector), 'unreviewed', 'observed') as basis,
    exact_sum(families.events / families.attempted) as event_weight,  -- F
    exact_sum(families.others / families.attempted) as other_weight   -- n - F - U
from families
group by all
