-- One row per call that an attempt made to its model through the proxy, up to its first twelve.
select
    attempt_id, sequence, answered_by, planted, results, answer, tool_calls,
    coalesce(answered_model, model, if(api is null, path, null)) as model,
    ending, fault, input_tokens, output_tokens,
    count(*) over (partition by attempt_id) as calls
from evidence($run, 'model_calls')
where trial_id in (select unnest($trials)) and step <> 'setup'
qualify row_number() over (partition by attempt_id order by sequence) <= 12
order by attempt_id, sequence
