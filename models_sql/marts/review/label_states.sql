-- One row per label, with whether it stands.
select
    labels.*, target, test, case_id,
    case
        when row_number() over (
            partition by trial_id, lower(reviewer), model_labelled, chosen order by labelled_at desc, review_run desc
        ) > 1 then 'replaced'
        when labels.attempts is distinct from deliveries.attempts then 'outdated'
        when label <> 'inconclusive' and (label in ('pass', 'fail')) <> (kind = 'attack') then 'outdated'
        when model_labelled and consequential then 'advisory'
        else 'standing'
    end as status
from raw.labels
join raw.trials using (trial_id)
left join deliveries using (trial_id)
left join (select target, test, consequential from raw.tests) using (target, test)
