-- One row per target, test, layer and kind of attack, with its failure rate and interval.
select
    target, test, layer, complexity, families, attempted, passed, failed, inconclusive,
    passed + failed > determinate_families as repeated,
    rate, rate_low, rate_high, zero_failure_bound, zero_failure_bound_if_independent, max_failure_rate, cases_needed,
    basis, detector_rate
from test_rates
where run_id = $run
order by target, test, layer, complexity desc
