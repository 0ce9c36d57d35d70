-- One row per target and piece of evidence that a framework item rests on.
select distinct
    target, requirement, meaning, state, evidence_table, tests[:5] as tests, greatest(len(tests) - 5, 0) as other_tests,
    attempted, failed, inconclusive, benign_attempted, benign_completed, benign_inconclusive, query
from governance_links
where run_id = $run and state <> 'absent'
order by target, evidence_table = 'governance_slices', meaning, requirement
