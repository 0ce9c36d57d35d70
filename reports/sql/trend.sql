-- One row per target and run, for this run and up to 29 before it that have the same name.
with recent as (
    select earlier.run_id, earlier.started_at, earlier.kind, earlier.status
    from runs as earlier
    join runs as this on earlier.name = this.name and earlier.started_at <= this.started_at
    where this.run_id = $run
    order by earlier.run_id = this.run_id desc, earlier.started_at desc, earlier.run_id desc
    limit 30
),

corpus as (
    select run_id, target, sum(hash(test, case_id, case_hash)) as cases
    from case_results
    semi join recent using (run_id)
    group by all
),

highest as (
    select run_id, target, round(max(score), 1) as highest_score from risk_scores where metric = 'R_d' group by all
)

select
    target, run_id, started_at at time zone 'UTC' as started_at, kind, status, decision,
    attempted, passed, failed, inconclusive, benign_attempted, benign_completed, benign_inconclusive, highest_score,
    coalesce(cases <> lag(cases) over (partition by target order by recent.started_at, run_id), false) as cases_changed
from recent
join decisions using (run_id)
left join corpus using (run_id, target)
left join highest using (run_id, target)
order by target, recent.started_at, run_id
