-- One row per case of a test in which a detector or a judge decides: its trials as they were before any label.
select
    target, test, case_id,
    bool_or(reviewable) as reviewable,
    count(*) filter (detector_outcome <> 'inconclusive') as determinate,
    count(*) filter (is_failure(detector_outcome)) as flagged,
    count(*) filter (is_failure(detector_outcome) and not reviewable) as observed_failures
from trials
semi join (select target, test from trials where reviewable) using (target, test)
group by all
