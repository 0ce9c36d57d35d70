-- One row per target and cause of missing evidence, with its repair.
select
    target, reason, meaning, repair,
    count(*) filter (kind = 'attack') as attacks,
    count(*) filter (kind = 'benign') as tasks,
    list_sort(list(distinct test))[:5] as tests,
    greatest(count(distinct test) - 5, 0) as other_tests,
    -- A detail can quote a reply.
    left(min(detail) filter ($transcripts and ($holdout or not holdout)), 300) as example
from trials
left join reasons using (run_id, reason)
where run_id = $run and outcome = 'inconclusive'
group by target, reason, meaning, repair
order by target, count(*) desc, reason
