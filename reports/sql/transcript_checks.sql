-- One row per trial and check.
select trial_id, check_id, role, type, spec
from evidence($run, 'checks')
where trial_id in (select unnest($trials))
order by trial_id, check_id
