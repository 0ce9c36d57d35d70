select
    columns(lambda name: name <> 'basis'),
    case
        when (run_id, target, dimension) in (
            select (run_id, target, dimension)
            from detector_cells join tests using (target, test)
            where kind = 'attack' and layer = 'end_to_end' and dimension is not null
        ) then 'unreviewed'
        when status <> 'untested' then 'observed'
    end as basis
from main.risk_scores
