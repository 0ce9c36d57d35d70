-- One row per target and setting that differs from the baseline.
select
    target, setting, warning,
    -- A target's settings can hold its prompts.
    case when shown then before end as before,
    case when shown then after end as after,
    shown,
    greatest(count(*) over () - $rows, 0) as left_out
from (select *, $transcripts or scope = 'run' or setting = 'models_answered' as shown from config_changes where run_id = $run)
order by warning is null, scope desc, setting, target
limit $rows
