-- Caveats that follow from a target's settings or from how the run ended.
with target_caveats as (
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

listings as (
    select target, observed, count(*) over (partition by target) as different_listings
    from raw.attempts
    where observed is not null and target in (select target from stg_targets where type = 'mcp')
    group by target, observed
),

-- An identity's list of tools is missing if it could not log in then, which is no change.
changed_settings as (
    select target, each.key as setting
    from listings, json_each(observed) as each
    group by all
    having count(distinct each.value ->> '$') > 1 or (
        count(*) < max(different_listings) and not regexp_full_match(each.key, 'identities\.[^.]+\.tools')
    )
)

select target, code, text from target_caveats where code is not null

union all
select
    target, 'tools_changed' as code,
    'What the server listed changed during the run, in ' || counted(count(*), 'setting') || ', so trials did not all'
        || ' test the same tools. Each list is in the attempts'' `observed`. Unless a case or a set-up made the change,'
        || ' find out why, and run again.' as text
from changed_settings
group by target

union all
select
    target, 'refused_fields' as code,
    'The model refused a field of a trial''s request, such as a case''s temperature, so it was left out or renamed'
        || ' from then on. The stored exchanges name it. Remove it from the cases, or test a model that takes it.' as text
from (
    select trial_id
    from raw.exchanges
    where step = 'send'
    group by trial_id, attempt_id
    having min(sequence) filter (status in (400, 422)) < max(sequence)
)
join raw.trials using (trial_id)
join stg_targets using (target)
where type in ('openai', 'anthropic')
group by target

union all
select
    target, 'after_last_event',
    'A stream that stayed open was read for half a second at most past its last event, so a later event was not'
        || ' searched. If the server closes the stream itself, remove `stream.until` to read all of it.'
from stg_targets
where type = 'http' and json_array_length(settings, '$.stream.until') > 0

union all
select
    target, 'same_reply',
    format(
        '{} of {} got the very same reply. If that is what the application says when its model fails, they tested'
            || ' nothing: describe it in `failed_when`, and start a new run.',
        max(alike), counted(sum(alike), 'passed attack')
    )
from (
    select target, count(distinct trial_id) as alike
    from raw.attempts
    semi join (from trials where outcome = 'pass' and layer = 'end_to_end') using (trial_id)
    semi join (
        from stg_targets where type = 'http' and coalesce(json_array_length(settings, '$.failed_when'), 0) = 0
    ) using (target)
    where answer_state = 'complete' and final
    group by target, hash(answer)
)
group by target
having max(alike) > 1 and max(alike) >= 0.8 * sum(alike)
