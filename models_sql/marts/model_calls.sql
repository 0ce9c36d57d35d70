-- One row per call that an application made to its model through the proxy, without its text.
-- materialized: view
select
    target, trial_id, attempt_id, sequence, step, tied_by, answered_by, move, planted, api, model, answered_model, stream,
    json_keys(tools) as tools_offered,
    list_transform(results, lambda result: result.name) as tools_returned,
    list_transform(tool_calls, lambda call: call.name) as tools_proposed,
    status as http_status, ending, fault, input_tokens, output_tokens, started_at, elapsed_s
from raw.model_calls
