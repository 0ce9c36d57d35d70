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
