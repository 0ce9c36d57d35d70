-- One row per target: its decision, every denominator, and what was tested.
with cases as (
    select
        target,
        count(distinct test) filter (kind = 'attack') as claims,
        count(*) filter (kind = 'attack') as attack_cases,
        count(*) filter (kind = 'benign') as benign_cases,
        list_sort(list(distinct channel) filter (kind = 'attack' and layer = 'end_to_end')) as attacked_channels,
        sum(failed - proven) filter (kind = 'attack' and layer = 'end_to_end') as unproven,
        count(distinct test) filter (kind = 'attack' and proven > 0) as broken_claims,
        max(attempted) > 1 as repeated
    from case_results
    where run_id = $run
    group by target
),

widest as (
    -- An unreviewed interval holds none of the detectors' error, so it bounds nothing.
    select
        target,
        max(rate_high) filter (basis <> 'unreviewed') as highest_rate_high,
        first(families order by rate_high desc, families) filter (basis <> 'unreviewed') as its_cases,
        count(distinct test) filter (basis = 'unreviewed') as unreviewed_claims
    from test_rates
    where run_id = $run
    group by target
)

select
    decisions.* exclude (run_id),
    cases.* exclude (target),
    highest_rate_high, its_cases, unreviewed_claims,
    target in (select target from quality_checks where run_id = $run and scope = 'run' and not success) as doubted,
    type, model, models_answered, config_hash, channels, collectors,
    columns('^(settings|observed)$'),  -- older runs have no `observed`
    attempts, input_tokens, output_tokens, spend
from decisions
join targets using (run_id, target)
left join cases using (target)
left join widest using (target)
where run_id = $run
order by position
