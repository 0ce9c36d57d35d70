-- One row per target, test and layer with held-out attacks, beside its public attacks.
select * exclude (run_id) from holdout_gaps where run_id = $run order by target, test, layer
