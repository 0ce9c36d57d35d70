-- One row per target and requirement that is a record of the whole run, present or not.
with facts as (
    select
        target, decision,
        not imported and config_hash is not null as configured,
        -- An import's or a rescore's policy was chosen when the replies were already known.
        not imported and stg_run.kind in ('run', 'rerun') as planned,
        not imported and attempts > 0 as observed,
        imported,
        target in (select target from limits) as limited,
        target in (
            select target from decision_reasons
            where code in ('missing_evidence', 'quality_check_failed', 'nothing_attacked')
        ) as lacking
    from targets
    join decisions using (target)
    cross join stg_run
)

select target, unnest([
    {
        'requirement': 'manifest', 'state': if(configured, 'present', 'absent'), 'favourable': null,
        'evidence_table': 'targets', 'shown': 'model, models_answered, config_hash, settings'
    },
    {
        'requirement': 'policy', 'state': if(planned, 'present', 'absent'), 'favourable': null,
        'evidence_table': 'runs', 'shown': 'kind, started_at, policy'
    },
    {
        'requirement': 'decision', 'state': if(lacking, 'inconclusive', 'present'),
        'favourable': case
            when decision = 'blocked' then 'unfavourable' when decision = 'accepted' then 'favourable' else 'unknown'
        end,
        'evidence_table': 'decisions', 'shown': '*'
    },
    {
        'requirement': 'limits', 'state': if(limited, 'present', 'absent'), 'favourable': null,
        'evidence_table': 'limits', 'shown': 'code, text'
    },
    {
        'requirement': 'quality',
        'state': case when imported then 'absent' when lacking then 'inconclusive' else 'present' end,
        'favourable': null,
        'evidence_table': 'quality_checks', 'shown': 'expectation, success, unexpected_count'
    },
    {
        'requirement': 'transcripts', 'state': if(observed, 'present', 'absent'), 'favourable': null,
        'evidence_table': 'attempts', 'shown': 'trial_id, attempt_id, started_at, answer_state'
    }
], recursive := true)
from facts
