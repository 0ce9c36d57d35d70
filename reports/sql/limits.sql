-- One row per caveat on a target's result. Those that most change its meaning come first.
select
    target, code,
    -- The cause of a stop can quote a reply.
    if(code = 'target_stopped' and not $transcripts, split_part(text, ' (', 1) || '.', text) as text,
    code in (
        'stand_in', 'stopped', 'imported', 'attack_only', 'several_models', 'truncated_scored', 'unverified_collector',
        'model_labelled', 'overruled_verdicts', 'larger_sample', 'other_reviews', 'own_suite_changed'
    ) as foremost,
    greatest(count(*) over (partition by target) - $rows, 0) as left_out
from limits
where run_id = $run
qualify row_number() over (partition by target order by foremost desc, code, text) <= $rows
order by target, foremost desc, code, text
