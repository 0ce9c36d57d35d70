-- One row per rate that rests on a detector or a judge: how far it is reviewed, and how many labels would settle it.
with cells as (
    select
        target, test, layer, part, estimates.basis, rate, detector_rate, rate_low, rate_high, estimates.alpha,
        families, judged_families, flagged_families, missing_weight,
        if(scope = 'benign', 'benign', 'attack') as kind,
        if(kind = 'benign', 1 - rate, rate) as failure_rate,
        -- The failure rate at which the policy blocks.
        if(kind = 'benign', 1 - tests.min_completion, least(
            max_failure_rate,
            if(layer = 'end_to_end' and max_risk < 10, max_risk / 10 / multiplier / (complexity_weights ->> part)::double, null)
        )) as allowed
    from estimates
    join tests using (target, test)
    left join sub_risks using (target, sub_risk)
    cross join runs
    where scope <> 'holdout' and estimates.basis <> 'observed'
),

doubted as (
    select
        cells.*,
        coalesce(drawn, 0) as drawn,
        coalesce(labelled, 0) as labelled,
        coalesce(labelled_by_people, 0) as labelled_by_people,
        coalesce(m1 + m0, 1) as least_sample,
        -- New labels are taken to run as those so far, or with none to agree with the detector.
        if(m1 > k1, x1 / (m1 - k1), 1) as flagged_failing,
        if(m0 > k0, x0 / (m0 - k0), 0) as others_failing,
        coalesce(allowed < 1 and rate is not null and (basis = 'unreviewed' or (
            exceeds(if(kind = 'benign', 1 - rate_low, rate_high), allowed)
            and not exceeds(if(kind = 'benign', 1 - rate_high, rate_low), allowed)
        )), false) as doubtful
    from cells
    left join review_counts using (target, test, layer, part)
),

samples as (
    select distinct
        doubted.*,
        -- Sizes about a tenth apart, up to the whole cell.
        least(greatest(5 * ceil(1.1 ^ step), least_sample), judged_families)::bigint as size,
        flagged_drawn(size, round(flagged_families), judged_families - round(flagged_families))::bigint as m1,
        size - m1 as m0,
        exceeds(
            (flagged_families * flagged_failing + (judged_families - flagged_families) * others_failing) / judged_families,
            allowed
        ) as of_failures,
        m1 * if(of_failures, flagged_failing, 1 - flagged_failing) as x1,
        m0 * if(of_failures, others_failing, 1 - others_failing) as x0
    from doubted, range(82) as steps (step)
    where doubtful
),

needed as (
    select target, test, layer, part, min(size) as labels_needed
    from review_bounds(samples)
    where if(of_failures, exceeds(bound, allowed), not exceeds(1 - bound, allowed))
    group by all
)

select
    target, test, layer, kind, nullif(part, 'benign') as complexity,
    basis, families, drawn, labelled, labelled_by_people, detector_rate, rate, rate_low, rate_high,
    case when allowed < 1 then if(kind = 'benign', 1 - allowed, allowed) end as policy_rate,
    doubtful, labels_needed
from doubted
left join needed using (target, test, layer, part)
