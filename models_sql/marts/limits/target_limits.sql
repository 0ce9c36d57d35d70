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
)

select target, code, text from target_caveats where code is not null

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
