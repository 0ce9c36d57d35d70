-- One row per group of trials that a detector or a judge helped to decide. No run of format 1 was reviewed.
select distinct target, test, kind, layer, complexity
from evidence($run, 'trials')
join evidence($run, 'checks') using (trial_id)
where advisory is not true and not counts_as_proof(evidence_level)
