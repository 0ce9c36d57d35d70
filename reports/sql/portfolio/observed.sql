-- One row per run and target: when the oldest attempt that counts was made. An import may have recorded no times.
select run_id, target, min(started_at) at time zone 'UTC' as observed_at
from attempts
where run_id in (select unnest($runs::varchar[])) and purpose = 'trial' and final is not false
group by all
