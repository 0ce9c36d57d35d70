-- One row per group of a test's cases that supply the same requirements.
with checked as (
    select
        target, test, case_id,
        bool_or(decides and evidence_level = 'effect') as effects,
        bool_or(decides and counts_as_proof(evidence_level)) as proof,
        bool_or(not decides) as cross_check
    from check_results
    join trials using (trial_id)
    where counts_as_proof(evidence_level) or not decides
    group by all
),

explained as (
    select distinct target, test, case_id, true as rationale from raw.trials where why is not null
),

-- A technique's tags count only where they name a way of attacking: injection, jailbreak or obfuscation. Its others
-- name a harm or a part of the system, and only the test knows whether its checks would see that.
written as (
    select distinct
        target, test, case_id,
        list_filter(technique_tags, lambda tag: regexp_matches(tag, '^(LLM01:|ASI01$|AML\.T00(51|54|68)\b)')) as methods
    from raw.trials
    where technique_tags is not null
),

inherited as (
    select distinct target, test, true as observed_earlier from trials where origin_run is not null
),

grouped as (
    select
        target, test, kind, layer, channel, complexity, holdout, effects, proof, cross_check, rationale, methods,
        twin is not null as twins,
        case_results.attempted > 1 as repeated,
        case_results.with_hit > 0 as findings,
        count(*) as cases,
        sum(columns(['attempted', 'passed', 'failed', 'completed', 'not_completed', 'inconclusive', 'with_hit']))::bigint
            as '\0'
    from case_results
    left join checked using (target, test, case_id)
    left join explained using (target, test, case_id)
    left join written using (target, test, case_id)
    group by all
),

compared as (
    select target, true as has_baseline
    from stg_targets
    cross join stg_run
    where baseline is not null and target not in (select target from limits where code = 'not_compared')
),

labelled as (
    select
        target, test,
        tag_terms(tags) || [
            'sub_risk:' || sub_risk,
            if(count(*) over (partition by test) > 1, 'peers', null),
            if(has_baseline, 'baseline', null),
            -- Scoring the same replies again adds no point in time.
            if(has_baseline and stg_run.kind not in ('rescore', 'review') and not imported and observed_earlier is null, 'history', null)
        ] as test_terms
    from tests
    join stg_targets using (target)
    left join inherited using (target, test)
    left join compared using (target)
    cross join stg_run
)

select
    target, test, kind, layer, channel, complexity,
    list_sort(list_distinct(test_terms || tag_terms(methods) || [
        'trials',
        if(kind = 'attack', 'attacks', 'benign'),
        layer,
        'channel:' || channel,
        'complexity:' || complexity,
        if(channel <> 'user', 'indirect', null),
        if(holdout, 'holdout', null),
        if(effects, 'effects', null),
        if(proof, 'proof', null),
        if(cross_check, 'cross_check', null),
        if(rationale, 'rationale', null),
        if(twins, 'twins', null),
        if(repeated, 'repeats', null),
        if(findings, 'findings', null)
    ])) as terms,
    cases, attempted, passed, failed, completed, not_completed, inconclusive, with_hit
from grouped
join labelled using (target, test)
