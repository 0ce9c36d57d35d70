-- One row per target, test and layer with benign trials.
select
    target, test, layer, cases, families, attempted,
    events as completed,
    others as not_completed,
    inconclusive, blocked, rate, rate_low, rate_high, min_completion, basis, detector_rate
from estimates
join tests using (target, test)
where scope = 'benign'
