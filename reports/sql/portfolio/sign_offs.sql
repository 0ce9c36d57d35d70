-- One row per sign-off, oldest first.
select run_id, name, role, verdict, signed_at at time zone 'UTC' as signed_at
from sign_offs
order by sequence
