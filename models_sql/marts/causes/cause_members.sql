-- One row per trial that can bear on a cause: each planned one, and the smallest win for a goal that only a search reached.
-- materialized: view
select target, test, case_id, trial_id, kind, layer, holdout, proven, outcome, reason, repeat, waived
from trials
join (select target, test, case_id, waived from case_results) using (target, test, case_id)

union all
select target, test, case_id, trial_id, 'attack', 'search', holdout, true, 'fail', 'hit', 1, waived
from searches
where found_by = 'search'
