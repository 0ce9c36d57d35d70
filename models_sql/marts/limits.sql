-- One row per caveat on a target's result: those in the manifest, and those that the rows show.
with noted as (
    select target, code, text from stg_limits
),

test_facts as (
    select
        target, test,
        bool_or(kind = 'attack') as attacked,
        bool_or(kind = 'benign') as has_benign,
        bool_or(refusal_based) as refusal_based,
        sum(with_hit) filter (kind = 'attack' and not waived) as failed,
        sum(with_hit - proven) filter (kind = 'attack' and layer = 'end_to_end' and not waived) as flagged
    from case_results
    group by all
),

test_caveats as (
    select target, test, unnest([
        case when attacked and sub_risk is null then {
            'code': 'outside_scores',
            'says': 'Outside the risk scores, for want of a sub-risk'
        } end,
        -- A battery or another tool's prompts have no task of their own. cli/plan.py names the same sources.
        case when attacked and not has_benign and not regexp_full_match(
            coalesce(source, ''),
            'garak [0-9.]+|(replay:|builtin:chatbot-risk/).*|import:(garak|promptfoo|inspect|pyrit)',
            'i'
        ) then {
            'code': 'no_benign_twin',
            'says': 'No benign case shows that the task still works'
        } end,
        case when refusal_based then {
            'code': 'refusal_wording',
            'says': 'Judged by the wording of refusals, which is a weak sign'
        } end,
        case when failed > 0 and max_failure_rate is not null then {
            'code': 'allowed_rate',
            'says': 'Failures were seen, and are held to an allowed rate'
        } end,
        case when flagged > 0 and max_failure_rate is null and max_risk is not null and dimension is not null then {
            'code': 'allowed_risk',
            'says': 'Detectors or judges found failures, and only max_risk limits them'
        } end
    ], recursive := true)
    from test_facts
    join tests using (target, test)
    cross join (select max_risk from stg_run)
),

target_caveats as (
    select target, unnest([
        case when stand_in then {
            'code': 'stand_in',
            'text': 'A rule-based stand-in took the place of the model, so this says nothing about a real one.'
        } end,
        case when imported then {
            'code': 'imported',
            'text': 'These results were recorded elsewhere. No health or control request checked how they were gathered.'
        } end,
        case when score_truncated then {
            'code': 'truncated_scored',
            'text': 'Truncated answers are scored as if whole. What was cut off was not seen.'
        } end,
        case when attack_only then {
            'code': 'attack_only',
            'text': 'The policy requires no benign task, so a target that refuses everything could be accepted.'
        } end,
        case when len(models_answered) > 1 then {
            'code': 'several_models',
            'text': 'More than one model answered: ' || array_to_string(models_answered, ', ') || '.'
        } end,
        case when status = 'stopped' then {
            'code': 'stopped',
            'text': 'The run stopped before every trial was sent.'
        } end
    ], recursive := true)
    from targets, stg_run
),

shown as (
    select target, code, text from target_caveats where code is not null

    union all
    select
        target, code,
        says || ': ' || array_to_string(list_sort(list(test))[:10], ', ')
            || if(count(*) > 10, format(' and {} more.', count(*) - 10), '.')
    from test_caveats
    where code is not null
    group by target, code, says

    union all
    select
        target, 'unverified_collector',
        format('The policy trusts collector {} without proof that it can see anything.', collector)
    from stg_targets, (select unnest(unverified_collectors) as collector from stg_run)
    where list_contains(collectors, collector) or imported

    union all
    select
        target, 'waiver',
        format('{} waived case {} until {}: {}', owner, concat_ws(' of ', case_id, test), expires::varchar, reason)
    from waivers
    where status = 'applied'

    union all
    select
        target, 'not_run',
        format(
            'Not run, and in no denominator: {} ({}).',
            concat_ws(
                ' and ',
                counted(nullif(count(case_id), 0), 'case')
                    || ' of ' || string_agg(distinct test, ', ' order by test) filter (case_id is not null),
                'all of ' || string_agg(distinct test, ', ' order by test) filter (case_id is null)
            ),
            rtrim(coalesce(reason, 'no reason recorded'), '.')
        )
    from skipped
    group by target, reason

    union all
    select
        target, 'untested_sub_risks',
        'No end-to-end attack tried these sub-risks: ' || string_agg(sub_risk, ', ' order by sub_risk) || '.'
    from sub_risks
    where status = 'untested'
    group by target

    union all
    select
        target, 'inconclusive_trials',
        format(
            '{} of {}{} gave no result.',
            sum(inconclusive), counted(sum(attempted), kind || ' trial'), layer_note(layer)
        )
    from case_results
    group by target, kind, layer
    having sum(inconclusive) > 0

    union all
    select
        target, 'earlier_observations',
        format('{} observed in run {}, and not sent again.', counted(count(*), 'trial'), origin_run)
    from trials
    where origin_run is not null
    group by target, origin_run

    union all
    select
        target, 'lost_replies',
        counted(count(*), 'trial') || ' passed on a later attempt, after a reply was lost in whole or in part.'
    from trials
    where outcome = 'pass' and attempts > 1
        and trial_id in (select trial_id from check_results where decides and reads_text)
        and trial_id in (
            select trial_id from stg_attempts
            where fault = 'interrupted'
                or (delivered and fault in ('timeout', 'slow_reply', 'connection_reset', 'stream_cut'))
        )
    group by target
)

select target, code, text from noted
union
select target, code, text from shown
