-- One row per target and pair of reviewers.
select * exclude (run_id) from reviewer_agreement where run_id = $run order by all
