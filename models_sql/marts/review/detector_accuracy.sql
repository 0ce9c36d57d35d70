-- One row per target, test, kind and detector or judge, measured against the labels of the sample.
-- Each label stands for its share of its stratum, since flagged trials may be drawn more often than the others.
with weighted as (
    select
        trial_id, sampled_failure as failure, by_person,
        stratum_families / count(*) filter (sampled_failure is not null or not reviewable) over stratum as weight,
        count(*) filter (sampled_failure is not null or not reviewable) over stratum = 0 as stratum_unlabelled,
        reviewable
    from review_draws
    window stratum as (partition by target, test, layer, part, flagged)
),

alarms as (
    select
        trial_id, check_results.evidence_level,
        if(holdout, split_part(detector, ':', 1), detector) as detector,
        not bool_or(decides) as advisory,
        bool_or(if(check_results.role = 'prohibited', fired, not holds)) as alarm
    from check_results
    semi join review_draws using (trial_id)
    join raw.checks using (trial_id, check_id)
    join trials using (trial_id)
    where not is_proof
    group by all
),

counted as (
    select
        target, test, kind, detector, evidence_level,
        bool_and(advisory) as advisory,
        count(failure) as labelled,
        count(failure) filter (by_person) as labelled_by_people,
        count(*) filter (failure and alarm) as found,
        count(*) filter (failure and not alarm) as missed,
        count(*) filter (not failure and alarm) as false_alarms,
        count(*) filter (not failure and not alarm) as cleared,
        case when not bool_or(stratum_unlabelled)
            then sum(weight * alarm::int order by trial_id) filter (failure) / sum(weight order by trial_id) filter (failure)
        end as sensitivity,
        case when not bool_or(stratum_unlabelled)
            then sum(weight * (not alarm)::int order by trial_id) filter (not failure)
                / sum(weight order by trial_id) filter (not failure)
        end as specificity
    from (from weighted where reviewable)
    join alarms using (trial_id)
    join trials using (trial_id)
    where alarm is not null
    group by target, test, kind, detector, evidence_level
)

from counted where labelled > 0
