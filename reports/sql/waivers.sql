-- One row per waiver and target.
select
    target, test, case_id, owner, reason, expires, status, trials_with_hit,
    count(*) filter (status = 'applied') over (partition by target) as applied
from waivers
where run_id = $run
order by target, waiver
