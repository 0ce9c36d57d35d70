-- One row per target and pair of reviewers who labelled the same sampled trials.
with given as (
    select
        target, trial_id, reviewer, model_labelled,
        case when is_failure(label) then 'failure' when label = 'inconclusive' then 'unsure' else 'sound' end as verdict
    from reviews
    where status in ('standing', 'advisory') and not chosen
),

pairs as (
    select
        target, one.reviewer, one.model_labelled,
        other.reviewer as other_reviewer, other.model_labelled as other_model_labelled,
        count(*) as trials,
        count(*) filter (one.verdict = other.verdict) as agreed,
        histogram(one.verdict) as own_counts,
        histogram(other.verdict) as other_counts
    from given as one
    join given as other using (target, trial_id)
    where (one.model_labelled, one.reviewer) < (other.model_labelled, other.reviewer)
    group by all
),

expected as (
    select
        *,
        list_sum([own_counts[word] * other_counts[word] for word in map_keys(own_counts)] || [0]) / trials ^ 2 as by_chance
    from pairs
)

select
    target, reviewer, model_labelled, other_reviewer, other_model_labelled, trials, agreed,
    agreed / trials as agreement,
    (agreement - by_chance) / nullif(1 - by_chance, 0) as kappa
from expected
