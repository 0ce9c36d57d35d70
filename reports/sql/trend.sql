-- One row per target and run, for this run and up to 29 before it that have the same name.
-- Its counts are over the cases that it shares with this run, whose own counts over those cases stand beside them.
with recent as (
    select earlier.run_id, earlier.started_at, earlier.kind, earlier.status
    from runs as earlier
    join runs as this on earlier.name = this.name and earlier.started_at <= this.started_at
    where this.run_id = $run
    order by earlier.run_id = this.run_id desc, earlier.started_at desc, earlier.run_id desc
    limit 30
),

cases as (
    select
        run_id, target, test, case_id, case_hash, kind,
        if(kind = 'attack', attempted, 0) as attempted, failed, if(kind = 'attack', inconclusive, 0) as inconclusive,
        if(kind = 'benign', attempted, 0) as benign_attempted, completed as benign_completed,
        if(kind = 'benign', inconclusive, 0) as benign_inconclusive
    from case_results
    semi join recent using (run_id)
    -- A target that was tested only at the gateway, as by scripts alone, has the trend of that layer.
    qualify layer = if(
        bool_or(layer = 'end_to_end' and run_id = $run) over (partition by target), 'end_to_end', 'gateway'
    )
),

this as (
    select columns(* exclude (run_id)) as 'now_\0', count(*) over (partition by target) as cases_now
    from cases
    where run_id = $run
),

shared as (
    select
        run_id, target, count(*) as cases_shared, max(cases_now) as cases_now,
        sum(columns('(attempted|failed|inconclusive|completed)$'))
    from cases
    join this on target = now_target and test = now_test and case_id = now_case_id and kind = now_kind
        and case_hash is not distinct from now_case_hash
    group by run_id, target
)

select
    target, run_id, started_at at time zone 'UTC' as started_at, kind, status, decision,
    shared.* exclude (run_id, target)
from recent
join (select run_id, target, decision from decisions) using (run_id)
left join shared using (run_id, target)
order by target, recent.started_at, run_id
