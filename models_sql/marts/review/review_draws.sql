-- One row per trial of the run's sample. The seed, the sample's size and the detectors' verdicts fix it; labels cannot.
with pool as (
    select *, part_of(kind, complexity) as part
    from trials
    where (select review_sample from stg_run) is not null and detector_outcome <> 'inconclusive'
    qualify bool_or(reviewable) over (partition by target, test, layer, part)
),

candidates as (
    select pool.*, is_failure(detector_outcome) as flagged, seed, review_sample
    from pool, stg_run
    qualify row_number() over (
        partition by target, test, layer, part, family order by md5(seed || ':trial:' || trial_id)
    ) = 1
),

ranked as (
    select
        *,
        count(*) filter (flagged) over cell as n1,
        count(*) filter (not flagged) over cell as n0,
        row_number() over (
            partition by target, test, layer, part, flagged order by md5(to_json([seed, target, test, family]))
        ) as place
    from candidates
    window cell as (partition by target, test, layer, part)
)

select
    target, test, layer, part, trial_id, flagged, reviewable,
    if(flagged, n1, n0) as stratum_families,
    -- In a cell that is drawn whole, choosing a trial biases nothing, so an overruling counts too.
    case
        when not reviewable then flagged
        when outcome = 'inconclusive' then null
        when if(review_sample >= n1 + n0, label, sample_label) = outcome then is_failure(outcome)
    end as failure,
    if(review_sample >= n1 + n0, ranked.labelled_by = 'person', sampled_by_person) as by_person,
    if(sample_label <> 'inconclusive', is_failure(sample_label), null) as sampled_failure,
    -- An order for reviewers that says nothing of the verdict.
    md5(seed || ':order:' || trial_id) as shuffled
from ranked
left join trial_labels using (trial_id)
where place <= if(flagged, flagged_drawn(review_sample, n1, n0), review_sample - flagged_drawn(review_sample, n1, n0))
