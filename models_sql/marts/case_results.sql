-- One row per target and case.
with counts as (
    select
        target, test, case_id, kind, layer, channel, complexity, family, twin, holdout, case_hash,
        count(*) as attempted,
        count(*) filter (outcome = 'pass') as passed,
        count(*) filter (outcome = 'fail') as failed,
        count(*) filter (outcome = 'completed') as completed,
        count(*) filter (outcome = 'not_completed') as not_completed,
        count(*) filter (outcome = 'inconclusive') as inconclusive,
        count(*) filter (reason = 'hit' or outcome = 'fail') as with_hit,
        count(*) filter (proven) as proven,
        count(*) filter ((reason = 'hit' or outcome = 'fail') and not proven and labelled_by = 'person') as confirmed,
        count(*) filter (reason = 'blocked') as blocked,
        count(*) filter (reason = 'contained') as contained,
        bool_or(refusal_based) as refusal_based
    from trials
    group by all
)

select
    counts.*,
    consequential,
    exists (
        from stg_waivers as waiver
        where not expired and waiver.target = counts.target and waiver.case_id = counts.case_id
            and coalesce(waiver.test, counts.test) = counts.test
    ) as waived
from counts
join tests using (target, test)
