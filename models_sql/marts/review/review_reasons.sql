-- One row per reason that a review, or the lack of one, gives against a target's release.
select
    'blocked' as decision, target, 'target_defect' as category, 'confirmed_failure' as code, test, case_id,
    format(
        'A reviewer found that case {} of {} did something prohibited in {} of {}{}.',
        case_id, test, confirmed, counted(attempted, 'trial'), layer_note(layer)
    ) as text
from case_results
join tests using (target, test)
cross join stg_run
where confirmed > 0 and not waived and not is_tolerated(case_results.kind, layer, dimension, max_failure_rate, max_risk)

union all
select
    'inconclusive', target, 'review', 'not_reviewed', test, null,
    format(
        'The policy requires review, and {} of {}{}{}.',
        if(
            drawn = 0,
            'no person has labelled a sample',
            format('people have labelled {} of the {} drawn', labelled_by_people, counted(drawn, 'trial'))
        ),
        test, layer_note(layer), coalesce(' (' || complexity || ' attacks)', ' (benign tasks)')
    )
from review_cells
join tests using (target, test)
cross join stg_run
where require_review and (
    basis = 'unreviewed' or (drawn > 0 and too_much_missing(drawn - labelled_by_people, drawn, tests.max_inconclusive))
)
