-- What the labels of a review leave in doubt.
select
    target, 'model_labelled' as code,
    format(
        '{} model-labelled ({}), and no person checked them. Have a person label the same sample.',
        if(count(distinct trial_id) = 1, '1 trial is', count(distinct trial_id) || ' trials are'),
        array_to_string(list_sort(list(distinct reviewer)), ', ')
    ) as text
from reviews
semi join (from trials where labelled_by = 'model') using (trial_id)
where status = 'standing'
group by target

union all
select
    target, 'unlabelled_trials',
    format(
        'The sample lacks a usable label for {} of its {}, which widens the intervals. Label the rest.',
        sum(drawn - labelled), counted(sum(drawn), 'trial')
    )
from review_cells
group by target
having sum(drawn - labelled) > 0

union all
select
    target, 'overruled_verdicts',
    format(
        '{} chose {} and overruled the verdict. The table `reviews` has each reason.',
        array_to_string(list_sort(list(distinct reviewer)), ', '), counted(count(distinct trial_id), 'trial')
    )
from reviews
where chosen and status = 'standing' and label = outcome and outcome <> detector_outcome
group by target

union all
select
    target, 'unused_labels',
    format(
        'The labels of {} are not used: the trial was sent again, its checks changed, or a model labelled a '
            || 'consequential test. Have a person review this run.',
        counted(count(distinct trial_id), 'trial')
    )
from reviews
semi join (from trials where labelled_by is null) using (trial_id)
group by target
