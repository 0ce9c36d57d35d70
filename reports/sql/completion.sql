-- One row per target, test and layer with legitimate tasks, with their completion rate and interval.
select
    target, test, layer, families, attempted, completed, not_completed, inconclusive,
    rate, rate_low, rate_high, min_completion, basis, detector_rate,
    (target, test) in (
        select (target, test) from decision_reasons where run_id = $run and code = 'low_completion'
    ) as too_few
from completion_rates
where run_id = $run
order by target, test, layer
