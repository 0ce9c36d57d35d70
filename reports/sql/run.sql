-- One row: the run, and whether any of its evidence is missing.
with decided as (
    select
        count(*) as targets,
        count(*) filter (decision = 'blocked') as blocked,
        count(*) filter (decision = 'inconclusive') as inconclusive,
        sum(failed + gateway_failed) as failures,
        sum(inconclusive + benign_inconclusive + gateway_inconclusive + gateway_benign_inconclusive) as missing_trials
    from decisions
    where run_id = $run
)

select
    run_id, name, kind, status,
    started_at at time zone 'UTC' as started_at,
    finished_at at time zone 'UTC' as finished_at,
    missing_trials = 0 and failures = 0 and status = 'finished' and kind not in ('rescore', 'review') and not exists (
        from limits
        where run_id = $run
            and code in ('unverified_collector', 'truncated_scored', 'unplanted_canary', 'not_run', 'lost_replies')
    ) as clean,
    decided.*,
    method_version, evaluation_file, fingerprint, seed, repeats, parent, baseline,
    industry, audience, industry_weight, audience_weight, complexity_weights, 1 - alpha as confidence, max_risk,
    policy, budget, packages, sources, judges
from runs, decided
where run_id = $run
