-- One row per target and rule that stood in its way, for up to three of the tests that the rule names.
with named as (
    select target, decision, code, test, min(position) as position
    from decision_reasons
    where run_id = $run
    group by all
),

counts as (
    select
        target, test,
        sum(attempted) filter (kind = 'attack' and layer = 'end_to_end') as attempted,
        sum(failed) filter (layer = 'end_to_end') as failed
    from case_results
    where run_id = $run
    group by all
),

ranked as (
    select
        target, decision, code, test, claim, attempted, failed,
        count(test) over (partition by target, code) as tests,
        min(position) over (partition by target, code) as first_position,
        row_number() over (partition by target, code order by consequential desc, failed desc, test) as place
    from named
    left join counts using (target, test)
    left join (select target, test, claim, consequential from tests where run_id = $run) using (target, test)
)

select *, greatest(tests - 3, 0) as other_tests
from ranked
where place <= 3
order by target, code <> 'proven_failure', first_position, place
