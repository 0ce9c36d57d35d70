-- One row per waiver that set a finding aside, the soonest to expire first.
select run_id, target, case_id, owner, expires
from waivers
where run_id in (select unnest($runs::varchar[])) and status = 'applied'
order by expires, case_id
