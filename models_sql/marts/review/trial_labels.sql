-- One row per labelled trial, with the label that decides it.
-- A person outranks a model, and a reasoned overruling outranks a sample's label. Then the most votes win, and the worse
-- label wins a tie.
with votes as (
    select
        trial_id, model_labelled, chosen, label,
        (model_labelled, not chosen, -count(*), not is_failure(label), label <> 'inconclusive') as precedence
    from label_states
    where status = 'standing'
    group by trial_id, model_labelled, chosen, label
)

select
    trial_id,
    arg_min(label, precedence) as label,
    if(bool_and(model_labelled), 'model', 'person') as labelled_by,
    arg_min(label, precedence) filter (not chosen) as sample_label,
    coalesce(bool_or(not chosen and not model_labelled), false) as sampled_by_person
from votes
group by trial_id
