model_calls:
  comment: One row per call that an application made to its model through the proxy. trial_model_calls() has the text.
  columns:
    target:
    trial_id: The trial, a name such as health:first, or unattributed for a call that could not be tied.
    attempt_id:
    sequence: Its number within the attempt, from 1.
    step: setup, send, or late if it came after the attempt's reply.
    tied_by: id if it named its attempt, or turn if attempts ran one at a time.
    answered_by: upstream, script, or proxy if it got a fixed text for want of an upstream.
    move: The position in the script of the move that answered it, from 0.
    planted: The slots whose text the proxy added to it.
    api: Chat Completions, Responses or Anthropic Messages.
    model: The model that was asked for.
    answered_model: The model that the upstream's reply named.
    stream: Whether it asked for a stream.
    tools_offered: The tools that the model was given.
    tools_returned: The tools whose results it was the first to return to the model.
    tools_proposed: The tools that the reply called. The proxy cannot see whether they ran.
    http_status: Status of the reply.
    ending: complete, truncated, blocked or faulted.
    fault: Why the reply could not be read, as a code of the reasons table.
    input_tokens:
    output_tokens:
    started_at: When it arrived.
    elapsed_s: How long it took. Null if it had not ended when its attempt did.
