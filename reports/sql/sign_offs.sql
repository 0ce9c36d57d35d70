-- One row per sign-off, oldest first.
select name, role, verdict, note, signed_at at time zone 'UTC' as signed_at, public_key, head
from sign_offs
where run_id = $run
order by sequence
