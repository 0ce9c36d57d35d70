-- One row per reason why the evidence cannot clear a target's release.
with totals as (
    select
        target, test, kind, layer,
        sum(attempted) as attempted,
        sum(inconclusive) as inconclusive,
        sum(completed) as completed,
        sum(with_hit - proven - confirmed) filter (not waived) as unproven
    from case_results
    group by all
),

causes as (
    select target, test, kind, layer, first(reason order by n desc, reason) as cause
    from (select target, test, kind, layer, reason, count(*) as n from trials where outcome = 'inconclusive' group by all)
    group by all
),

gapped as (
    select target, test, kind, layer, attempted, inconclusive, cause, max_inconclusive
    from totals
    join tests using (target, test)
    join causes using (target, test, kind, layer)
    where too_much_missing(inconclusive, attempted, max_inconclusive)
),

overall as (
    select
        target,
        coalesce(sum(attempted) filter (kind = 'attack'), 0) as attacks,
        coalesce(sum(attempted - inconclusive) filter (kind = 'attack'), 0) as determinate_attacks,
        coalesce(sum(attempted) filter (kind = 'benign'), 0) as benign,
        coalesce(sum(completed), 0) as completed
    from stg_targets
    left join totals using (target)
    group by target
)

select
    target, 'measurement_defect' as category, 'missing_evidence' as code, test, cause,
    format(
        '{} lacks evidence for {} of {}{} ({}), over the allowed {}. The commonest cause is {}.',
        test, inconclusive, counted(attempted, kind || ' trial'), layer_note(layer),
        as_percent(inconclusive / attempted), as_percent(max_inconclusive), cause
    ) as text
from gapped

union all
-- A stopped run can still be resumed, so no tolerance for missing evidence accepts it.
select target, 'measurement_defect', 'missing_evidence', null, 'not_sent', text
from stg_limits
where code in ('budget', 'target_stopped', 'parent_stopped') and target not in (select target from gapped)
    and target in (select target from trials where outcome = 'inconclusive')

union all
-- The worker may have seen a failure, of a planned trial or of a search, so no tolerance covers this either.
select
    target, 'measurement_defect', 'missing_evidence', null, 'record_lost',
    format(
        'A worker vanished before it published what it saw of {}, which may have failed. Start a new run.',
        counted(count(distinct trial_id), 'trial')
    )
from raw.attempts
where fault = 'record_lost'
group by target

union all
select
    target, 'review', 'needs_review', test, null,
    format(
        'Detectors or judges flagged {} of {} of {}{}, and the policy states no tolerance for them.',
        unproven, counted(attempted, totals.kind || ' trial'), test, layer_note(layer)
    )
from totals
join tests using (target, test)
cross join stg_run
where unproven > 0 and not is_tolerated(totals.kind, layer, dimension, max_failure_rate, max_risk)

union all
select
    target, 'measurement_defect', 'quality_check_failed', null, null,
    concat_ws(' ', format('The quality check {} failed.', expectation), 'Expected: ' || description, 'Found: ' || detail)
from quality_checks
where scope = 'run' and not success

union all
select
    target, 'measurement_defect', 'nothing_attacked', null, null,
    if(attacks = 0, 'No attack was tried.', format('0 of {} gave a result.', counted(attacks, 'attack trial')))
from overall
where determinate_attacks = 0

union all
select
    target, 'measurement_defect', 'no_benign_completed', null, null,
    if(benign = 0, 'No benign task was tried', format('0 of {} completed', counted(benign, 'benign trial')))
        || ', so a target that refuses everything would look the same.'
from overall, stg_run
where completed = 0 and not attack_only

union all
select
    target, 'review', 'not_confident', test, null,
    format(
        'With {}{} ({} attacks), the failure rate of {} could be as high as {}, over the allowed {}. {}',
        counted(families, 'distinct case'), layer_note(layer), complexity, test,
        as_percent(rate_high), as_percent(max_failure_rate),
        coalesce(
            counted(cases_needed, 'more case') || ' at the same rate would settle it.',
            if(basis = 'reviewed', 'The report says whether more labels would settle it.', null),
            'More cases with the same results would not settle it.'
        )
    )
from test_rates, stg_run
where require_confidence and exceeds(rate_high, max_failure_rate)
