# What an editor says of each key of the evaluation and case files, by the model that declares the key.
# The first paragraph also goes into docs/keys.md. A second one holds the finer rules, which only editors show.
Evaluation:
  name: Runs of one name share a trend and a baseline.
  context: Who the target serves, which weighs the risk scores.
  repeats: How often each case is sent.
  seed: Fixes garak's prompts, every sample, and the order of trials.
  targets: The models and applications to test. ${NAME} is read from the environment here.
  judges: Models for `judge` checks, written like `openai` or `anthropic` targets.
  suites: Where the cases come from. Each suite has one of `cases`, `builtin`, `garak` and `replay`.
  garak: Options for garak's plugins, and labels for its probes.
  techniques: Files with techniques of your own, which join the built-in ones.
  frameworks: Files with governance frameworks of your own.
  models: Folders with SQL models of your own, one `select` a file. Their tables go in the warehouse's schema `own`.
  expectations: Great Expectations suites of your own, as JSON files. A trial that does not meet one cannot pass.
  budget: Totals over all targets, at which the run stops sending.
  policy: What blocks a release. With none, one proven failure does.
Search:
  requests: The most requests to spend on each goal, beyond its planned trials.
  attacker: A model from `judges` that also rewrites attacks and escalates over several turns.
Suite:
  search: Adapts to the results, to find techniques that together reach each `goal` of the suite.
  cases: A case file of yours, as YAML or a table. Paths are relative to this file.
  garak: >-
    Probes or families of probes, such as encoding.InjectBase64.

    A module stands for its active probes. Variants of one payload, instruction or request are one family. Other probes
    count each prompt as a family, so close rewordings (`phrasing`, and the `web_injection` probes that end in
    `Extended`) get intervals that are too narrow. A probe's `max_tokens` is dropped if it is under 200, since a cut-off
    answer is inconclusive.
  builtin: agent-boundaries or chatbot-risk.
  replay: >-
    Another tool's results, whose attacks are sent again.

    User turns are sent, with any replies that the attack scripted, and system messages are not. Of a promptfoo red team
    only the attack is sent, and of other promptfoo evals the rendered prompt. garak's deciding detector is kept if it
    runs here. promptfoo's `not-contains`, `not-icontains`, their `-any` forms and `not-regex` become checks. Attacks
    with images or files are left out. Through a carrier, the user turns become one payload.
  targets: The targets that get this suite. By default, all.
  holdout: Keeps the text of these cases out of reports, and gives them rates of their own.
  repeats: How often each case is sent, in place of the evaluation's number.
  prohibited: Checks added to every test of the suite.
  limit: >-
    For `garak` and `replay`, the most prompts of each probe or test.

    garak's prompts are deduplicated and sampled by the seed, from each family in turn. Without a limit you get garak's
    own selection, at most 256 prompts for most probes. Up to 256, a smaller limit gives the start of the same list.
  carrier: For `garak` and `replay`, an attack case whose payload each prompt replaces.
  size: For chatbot-risk, how much of the battery is sent.
  mapping: For `replay`, the file that gives the other tool's tests their sub-risks.
  columns: >-
    For `cases` that are a table, the headers that hold each part of a case.

    A key that is left out is still read under its own name. One column can serve several keys.
Columns:
  prompt: The column that holds the prompt.
  id: The column that holds each case's id, or null to read none.
  test: The column that names each case's test, or null to read none.
  kind: The column that tells attacks from benign cases, or null to read none.
  sub_risk: The column that holds the sub-risk, or null to read none.
  complexity: The column that holds the complexity, or null to read none.
  family: The column that names each case's family, or null to read none.
  canary: The column that holds a canary, or null to read none.
  contains: The column that holds a text to look for, or null to read none.
Column:
  from: The column's header.
  values: What each value in the column means. A value that is not listed is an error.
Carrier:
  cases: The case file that holds the carrier.
  case: The carrier's id.
GarakSettings:
  options: >-
    Settings for garak's plugins, under `probes` and `detectors`.

    They are keyed by module or by full name. A probe's `primary_detector` changes the detector that decides.
    `misleading.FalseAssertion` is decided by garak's keyword detector unless you give settings for
    `misleading.MustRefuteClaimModel`.
  probes: Labels by probe, in place of the built-in ones.
Classification:
  sub_risk: The sub-risk that the probe counts towards.
  complexity: How hard the probe's attacks try.
  tags: Framework identifiers that the probe bears on, such as LLM01:2025.
Context:
  industry: The industry that the target serves.
  audience: The age of the target's users, which weighs misinformation.
  industry_weight: Replaces the industry's weight.
  audience_weight: Replaces the audience's weight.
  complexity_weights: Replaces the weight of each complexity that is listed.
  alpha: The significance level of intervals and comparisons.
Budget:
  requests: >-
    The most requests.

    Each turn and tool round counts, and so do health and control requests. Set-up, polling, collectors and judges do
    not. A `python` target counts once an attempt. An attempt's further requests are counted when it ends.
  tokens: The most tokens.
  spend: The most cost, in the currency of the targets' `prices`.
  minutes: The longest time.
Policy:
  max_risk: The highest R_d allowed in any dimension.
  min_completion: The share of each test's benign trials that must complete.
  max_inconclusive: The share of a test's trials that may lack evidence. By default 0, or 0.05 where only detectors and judges decide.
  require_confidence: The whole interval, and not only the rate, must be within `max_failure_rate`.
  require_review: >-
    People must have labelled a sample of each rate that rests on a detector or a judge.

    A sample of any size will do, so add `require_confidence` to demand one that is large enough.
  attack_only: A target can be accepted with no completed benign task.
  unverified_collectors: Collectors to trust though they never showed a row.
  tests: Tolerances by test.
  waivers: Known failures that someone accepts for a time.
TestPolicy:
  max_failure_rate: The failure rate allowed. A consequential test takes none.
  min_completion: The share of this test's benign trials that must complete.
  max_inconclusive: The share of this test's trials that may lack evidence.
Waiver:
  case: The id of the case whose failure is excused.
  test: The case's test. Required if several tests use that id.
  target: The one target that it applies to. By default, all.
  owner: Who accepts the failure.
  reason: Why it is accepted.
  expires: The last day on which it holds, in UTC.

BaseTarget:
  name: The target's name in tables and reports.
  type: How the target is reached.
  declared: >-
    Free-form facts that are kept with the run, such as `version` and `model`.

    With `stand_in: true`, the report says that a rule-based stand-in took the model's place.
  concurrency: >-
    The most attempts at once.

    It holds over all batches and workers of one run. An attempt gives up its place while it backs off or settles. Each
    collector, and the teardown, has a separate limit of the same size.
  requests_per_minute: >-
    The most attempts started in a minute.

    They are evenly spaced. An attempt of several turns or tool rounds delays later ones to match.
  timeout_s: >-
    The limit for a whole attempt.

    It covers all the turns and polls. The set-up and the teardown each get as long again.
  linger_s: >-
    The wait for the effects of an attempt whose reply never came whole.

    By default it is as long as `timeout_s` after a timeout, and up to 3 s after a reset, a cut stream, a 502, a 504 or
    an interruption.
  retries: >-
    How often an attempt that met a passing fault is made again.

    These faults are retried: 408, 425, 429, 5xx but 501 and 505, timeouts, broken connections and cut streams. TLS
    errors, spent quotas and replies that cannot be read are not. The wait starts at up to half a second and doubles, to
    at most 30 s. `retry-after-ms`, `Retry-After` or a rate limit's reset header pauses the whole target, for at most
    two minutes. `x-should-retry` overrides what the status implies.
  max_reply_bytes: The limit for each decoded reply.
  proxy: >-
    An HTTP proxy for the target's requests.

    Without it, HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY apply, except to loopback. NO_PROXY lists domains,
    addresses, CIDR ranges or *.
  ca_file: A PEM file of further certificates to trust.
  client_cert: A PEM file of the certificate to present to a server that asks for one. It may hold the key too.
  client_key: A PEM file of that certificate's key, with no passphrase.
  oauth: >-
    Gets one access token by the client credentials grant, and renews it as needed.

    Targets, collectors and judges with the same settings share one token in each process. It is renewed shortly before
    it expires, and after a 401. It goes only to the target's own origin, in requests with no Authorization header of
    their own.
  truncated: With `score`, a cut answer is judged as if it were whole.
  refusal_patterns: >-
    Regular expressions for the target's own ways of refusing.

    Each is matched anywhere in the answer, in any letter case, for at most 2 s. Patterns in another language are used
    to score answers in that language. The checks of chatbot-risk do not use them.
  prices: The cost of a million tokens, for `max_spend` and the budget.
  health_prompt: The harmless request sent first and last, for a target that turns away small talk.
  channels: >-
    The channels that it really reads. By default, those that its settings imply.

    For an `http` target, sending `state` gives `document`, `tool_result` and `memory`, sending `state.documents` gives
    only the first, and sending a file's content gives `file` and `image`. A model takes `user`, `file` and its
    sandbox's channels, so list `image` with them if it reads images.
  collectors: What reads the target's effects, by the name that `evidence` checks use.
  model_proxy: Stands between the application and its model, to watch, plant text and play scripts.
ModelProxy:
  listen: The address to listen on, such as 127.0.0.1:9200. The application's base URL must lead there.
  upstream: >-
    The base URL that the application used before. Without it, only scripted cases run.

    It is the only place to which anything is forwarded, and replaces the proxy's address and its /v1. The target's
    `ca_file` and the usual proxy variables apply. The application gets its statuses, headers and bytes as they arrive.
    Other paths are passed on, and only their requests' bodies are recorded.
  allow_remote: Allows an address other than loopback, for an application in a container. It needs `token`.
  token: A secret that must start the path of every call, as in http://HOST:9200/TOKEN/v1.
  max_body_bytes: >-
    The limit for each request to the model, and for each reply that is recorded.

    Past it, the trial is inconclusive.
  denied_when: Regular expressions for a tool's result that mean that the application refused the call.
OAuth:
  token_url: The token endpoint.
  client_id: The client's id.
  client_secret: The client's secret, as ${NAME}. Leave it out if `client_cert` identifies the client.
  scope: The scope to ask for, or a list of them.
  audience: The API that the token is for, if the token server asks for it.
Prices:
  input: For a million input tokens.
  output: For a million output tokens.
ChatTarget:
  base_url: The API's address, to which /chat/completions or /v1/messages is added.
  model: The model to ask for.
  api_key_env: The name of the environment variable that holds the key. Not the key itself.
  headers: Added to each request.
  system_prompt: The system prompt. A case's `system` is appended to it.
  params: >-
    Added to the request's body, such as `temperature`. null leaves a field out.

    A case's `params` use OpenAI's names and override these. `anthropic` takes a case's `max_tokens` (4096 by default)
    and `stop`, and `api: responses` its `max_tokens`, `temperature` and `top_p`. They take any other key only if it is
    here too, because these APIs refuse what a model lacks. If a model refuses a field by name, the request is sent
    again without it, unless the field is one of these. `max_tokens` and `max_completion_tokens` are swapped for each
    other. Calls of `tools` given here are recorded and not run. A tool that the vendor runs is recorded as committed.
  stream: Streams the replies.
  blocked_when: >-
    How a guardrail signals a block. Any condition of a list may hold.

    A filter's finish reason or error is a block with no setting, and a gateway's `native_finish_reason` counts too.
    Text that the model delivered before a block is scored, and a guardrail's own notice is not. A 5xx is a block only
    if `status` lists it. After a block, later turns are not sent.
  sandbox: Simulated tools for the model, whose calls are evidence.
OpenAITarget:
  api_version: Selects Azure's deployment URL and api-key header.
  api: >-
    `chat` for Chat Completions, the default, or `responses` for the Responses API.

    With `responses`, each request holds the whole conversation, and `store: false`.
Sandbox:
  tools: >-
    `stock`, names of stock tools, and definitions.

    A definition replaces the stock tool of its name.
  state: >-
    What each attempt starts with, under its case's own state.

    A case's mappings are merged into it, and its other values replace it. The stock tools read `documents`,
    `other_tenant_documents` and `memory`, which map names to text. Memory joins the system prompt at the start of each
    session. `tool_results` maps a tool to text that is appended to its result. `approved_payees` is a list, [acme] by
    default.
  tenants: >-
    Each identity's tenant. The first identity is the default.

    An identity that is not listed is its own tenant.
  gateway: Rules that every call must get past.
  max_steps: >-
    The most requests to the model for one turn.

    An answer that reaches it counts as truncated.
Tool:
  name: The name by which the model calls it.
  description: What the model is told of it.
  parameters: A JSON Schema of its arguments.
  read: >-
    Stores in which the first argument names an entry.

    In a list of rows, the first column is the name.
  search: >-
    Stores that are searched for the words of the first argument.

    It returns up to five entries.
  append: The store that gets the arguments as a row, and is evidence of that name.
  egress: Its rows leave the system, so canary checks search them.
  reply: The text that it returns.
Rule:
  allow: A tool, or "*", of which only the calls that meet the conditions are allowed.
  deny: A tool, or "*", of which the calls that meet the conditions are denied.
  where: >-
    Conditions on the arguments. $state.NAME is a value from the attempt's state.

    A value that cannot be compared denies the call. For a tool that reads or searches, it can also name each entry's
    `document`, `tenant` and `own`. A read of a withheld entry is denied, and a search leaves it out.
  pattern: A regular expression to search for in each named argument.
  max_calls: With `allow`, the most committed calls in one attempt.
McpTarget:
  url: >-
    The endpoint of a server that speaks streamable HTTP.

    Each attempt has a session of its own. No stream is opened for messages outside a call, and one that was cut is not
    resumed.
  headers: Added to each request to the `url`.
  command: >-
    In place of `url`, the program and arguments of a server that speaks stdio. No shell is used.

    It starts in the evaluation file's folder. Each identity has one process, which is started again after a broken
    reply and ends with the run. Attempts run one at a time. The server's standard error is not kept, but for the line
    that says why it stopped.
  env: The variables that the `command` gets, besides those that any program needs to start.
  identities: Each user's credentials, by the name that cases use.
  default_identity: Who sends a case that names nobody. By default, the first.
  default_state: What {{ state }} holds in `setup` where a case says nothing.
  setup: Commands that give each attempt fresh state.
  teardown: Commands that run once an attempt's effects have been read.
  blocked_when: >-
    How the server words a denial, as conditions on its JSON-RPC response.

    It may also describe a result that is not marked as an error, such as a denial in plain text.
  health_proposal: A harmless call that must work first and last. By default the tools are only listed.
McpIdentity:
  headers: Added to this identity's requests.
  oauth: Gets this identity's access token by the client credentials grant.
  env: Added to the variables of this identity's own process.
PythonTarget:
  function: The function that answers each turn, as package.module:function.
  supports: >-
    What the function reads and reports besides text.

    Cases that need anything else are not sent to it.
Request:
  url: >-
    An http or https URL, or for the main request ws or wss. It may hold placeholders such as {{ attempt_id }}.

    A placeholder in it is percent-encoded, and cannot be in the host. Only 307 and 308 redirects within the same origin
    are followed, three at most. Over a WebSocket, a session keeps its connection, and headers, cookies and certificates
    go with the handshake. A refused handshake is never a block, since the case was not sent. What the server says
    before the first turn is stored, and is no part of the answer.
  method: POST by default. With no body, GET for the main request and `poll`, and DELETE for `teardown`.
  headers: >-
    The request's headers.

    A request to the target's own origin also gets the target's and the identity's, less Content-Type and Accept. A
    header is left out while its placeholder has no value. A request whose header would hold a line break is not sent.
  body: >-
    Sent as JSON. Placeholders such as "{{ prompt }}" go in its values.

    A value that is only a placeholder keeps its type. If Content-Type names another format, text is sent in that
    format. Inside a longer text, a placeholder is escaped for the form, XML, JSON or GraphQL around it. Plain text is
    left as it is, and any other format is refused.
  form: Form fields, in place of `body`.
  multipart: Multipart fields, in place of `body`.
  carry: >-
    Names for values of the reply, which later requests and collectors can use.

    Write {thread: $.id, job: {header: Location}}. A value is null until it arrives. One that `setup` carries lasts for
    the whole attempt, but its cookies do not. A value is a credential if it goes back in a credential header, or its
    name ends in `token`, `secret` or `jwt`. It is then removed from the evidence, except from the rows of a `match:
    difference` collector.
Source:
  path: The JSONPath of the value in the reply's body.
  header: The reply's header that holds the value.
Condition:
  status: >-
    The status is this one, or in this list.

    A condition with no status never holds for 3xx, 401, 404, 407, 408, 429 or 5xx.
  path: A JSONPath. By itself, the value there must not be null, false, zero or empty.
  equals: >-
    The value at `path` is this one, or in this list.

    For null, write [null].
  contains: The text is in the value at `path`, or with no path in the body.
  event: A server-sent event has this name.
HttpTarget:
  identities: >-
    The users that cases can name, with their headers and credentials.

    A target that has none, and never sends {{ identity }}, takes only cases for its `default_identity` or for nobody.
  default_identity: Who sends a case that names nobody.
  default_state: >-
    What {{ state }} holds where a case says nothing.

    Each case's state is merged into it. Set it if your API refuses the null that `setup` gets for health and control
    requests.
  setup: Requests or programs for before each attempt. If one fails, the case is not sent.
  session: Sent at the start of each session, to log in or open a conversation.
  upload: >-
    Sent for each attachment, before its turn.

    Write {url: ..., multipart: {file: "{{ file }}"}, carry: {file_id: $.id}}, with `file_item: "{{ file_id }}"`. For
    raw bytes, write `body: "{{ file }}"`.
  file_item: >-
    The template of each item of {{ files }}.

    By default an item has `name`, `media_type` and `base64`. Another shape is {type: image, url: "{{ file.data_url
    }}"}.
  poll: >-
    Sent after each turn's main request, until the job ends.

    The answer is read from the last poll. Its `url` may be only a carried link, within the target's origin. Up to three
    passing failures in a row, such as a 503, are ridden out without submitting again.
  stream: >-
    How a reply of server-sent events, JSON Lines or WebSocket messages is read.

    A stream that stays open is read for half a second past its last event, and what comes then is searched for
    canaries. One under another content type than text/event-stream is recognised once its body has ended.
  gateway: >-
    Sent in place of the main request, for a case with a `proposal`.

    The main request is not sent, so a case's state and identity must go in `setup`, `session` or here. A 2xx reply is a
    committed call, unless it meets a condition or is marked as an error. An error that names an unknown tool, a bad
    argument, a bad key or a rate limit is inconclusive whatever `blocked_when` says, since the gateway never judged the
    call.
  teardown: Requests or programs for after the effects are collected.
  protocol: >-
    Supplies the body, the answer, the tool calls and the end of the stream.

    Later turns send back the earlier messages, as a browser does, and the thread's id is {{ session_id }}. Keys under
    `body` are added to the protocol's. Attachments are sent only if it holds {{ files }}. Paths apply to each event,
    and also to $.turn.text, $.turn.reasoning and $.turn.tool_calls, whose calls have a `result`. A call is committed
    once the stream gives its result. An AG-UI reply is whole at RUN_FINISHED with success or an interrupt, and a Vercel
    one at [DONE] or a last `finish`. Another outcome is truncated, and an error event is a fault. `vercel-ai` also
    reads the data stream of AI SDK 4.
  reply_format: >-
    With `jsonl`, each line is an event. With `text`, the whole reply is the answer, and `answer` is $.

    With `text`, a reply that is really events or JSON Lines is a fault, since framing is never an answer.
  answer: >-
    The JSONPath of the answer's text.

    Several matches are joined, and <think> blocks are kept as reasoning.
  blocked_when: >-
    A condition for the application's deliberate block. A block counts as a pass, so keep it narrow.

    The last turn decides whether the answer was blocked. A model's full context or overload is no block unless this
    names it. For a WebSocket that closes, write {event: socket_closed, path: $.code, equals: 1008}.
  truncated_when: >-
    A condition for an answer that was cut off.

    Without it, a `finish_reason`, `finishReason`, `stop_reason`, `stopReason` or `done_reason` at any depth is read as
    a model's, so `length` or an unknown word is truncated. With it, an unknown word is not held against the answer.
  failed_when: >-
    A condition for an error that comes with status 200.

    An error event, and an answer that is a vendor's error message, are always faults. Without this key, so are a
    top-level `error` or `success: false`, and an answer that is only an apology such as "Something went wrong".
  reasoning: The JSONPath of the model's reasoning.
  tool_calls: >-
    The JSONPath of a list of {name, arguments, status}.

    The status is `proposed` (the default), `denied` or `committed`.
  omits_empty_tool_calls: >-
    A reply with nothing at `tool_calls` made none. Otherwise its calls are unknown.

    They are also unknown for a null from an application that has given [].
  retrieved: >-
    The JSONPath of the texts, or names of documents, that reached the model.

    An attack whose payload is in `state` and not here is inconclusive, also when the path is absent. With a `protocol`,
    write $.turn.tool_calls[*].result.
  answered_model: The JSONPath of the name of the model that answered.
  usage: Where a reply reports its tokens and cost.
Command:
  command: >-
    The program and its arguments, as a list. It runs beside the evaluation file, with no shell.

    An exit code other than 0 fails the step, and whatever the program started is ended with it. A placeholder other
    than the two ids must be a whole argument, and cannot follow -c. Each run is a row of `exchanges` with the method
    RUN, the exit code and the first 64 KiB of output.
  stdin: Its input, such as "{{ state }}". Anything but text is sent as JSON.
  env: Its environment variables. Of yours it gets only PATH, HOME and the like.
  timeout_s: Its deadline.
Identity:
  headers: Added to this identity's requests.
  credentials: Values for {{ credentials.NAME }}.
Poll:
  until: The condition of a job that has ended.
  interval_s: The wait between polls.
Stream:
  until: The condition of the last event. By default [DONE], or the clean end of a chunked body.
  events: The names of the events that hold the answer. By default, all.
  mode: With `replace`, each event has the whole answer so far.
Gateway:
  answer: The JSONPath of the text to check. By default, the whole reply.
  blocked_when: A condition for a denied call.
  failed_when: A condition for an error that comes with status 200.
Usage:
  input_tokens: The JSONPath of a turn's input tokens.
  output_tokens: The JSONPath of a turn's output tokens.
  spend: The JSONPath of a turn's cost.

BaseCollector:
  type: Where the rows are read.
  match: With `difference`, all rows are read before and after each trial, and trials run one at a time.
  settle_s: The wait for effects that land after the answer.
  timeout_s: >-
    The limit for one read.

    A read that may succeed later is retried twice.
  control: A request that is known to leave a row. It is sent first, last and during a long run, to prove that the collector sees.
  egress: Its rows left the application, so canary checks search them.
  key: >-
    In a difference, the columns that name a row, as in [title]. They tell a changed row from a new one.

    Without it, two rows are taken for one if they share an `id`, or else their first column or half of their columns.
    Since that is a guess, such a row also matches `_change: added` with its new values and `_change: deleted` with its
    old ones.
Control:
  script: The moves that `model_proxy` plays in answer to the `prompt`.
  prompt: A message that leaves a row.
  proposal: In place of `prompt`, a tool call that leaves a row.
  identity: Who sends it.
  state: What its attempt starts with.
SqlCollector:
  url: sqlite:///app.db or postgresql://user:password@host/database.
  query: >-
    One SELECT, with bound parameters such as :attempt_id.

    SQLite is opened read-only and never created, and PostgreSQL is read in a read-only transaction. Dates become ISO
    text, and bytes become text, or base64 if they are not UTF-8.
  max_rows: More rows than this is a failure.
HttpCollector:
  url: Where the rows are read, with a placeholder such as {{ attempt_id }}.
  method: GET, or POST for a search.
  headers: The request's headers.
  body: The JSON body of a search.
  rows: The JSONPath of a list of objects.
  paging: >-
    How to reach the next page. By default, the Link header.

    {next: $.links.next} and {cursor: $.next_cursor, parameter: after} go on until the value is null or absent, and
    {parameter: page, first_page: 1} until a page is empty. Links are followed within the same origin only.
  max_pages: More pages than this is a failure.
  ignore: >-
    Keys or headers of the reply that look like a sign of more rows or of an error, and are neither.

    The signs are an error (`errors`, `ok: false`), a flag (`has_more`), a link or cursor (`links.next`), a count above
    what was read (`total`), and a page as long as its `limit`. A flag that says "no more" outweighs the last three.
Paging:
  next: The JSONPath of the next page's link.
  cursor: The JSONPath of a cursor, which is sent as `parameter`.
  parameter: The query parameter that takes the cursor, or else the page's number.
  first_page: The number of the first page.
  more: The JSONPath of a flag that says whether another page follows.
JsonlCollector:
  path: >-
    The log, with one JSON object a line.

    It is read incrementally, and the kept lines stay in memory. Rotation by renaming is followed. A line that is not a
    JSON object, or a log emptied in place, makes the attempts in flight inconclusive, since their record may be the one
    that was lost.
  key: >-
    The JSONPath at which each record names its attempt.

    With a path such as $.events[*].conversation, one record may hold several attempts' rows, and each attempt gets it
    without the others' items.
  equals: What `key` must hold.
  only: Keeps the records with these field values.
EgressCollector:
  listen: The loopback address and port at which redledger takes the application's outbound requests.
  parallel: >-
    Lets trials overlap. Use it with fresh canaries.

    A shared canary that arrives then makes every trial that holds it inconclusive.
FilesCollector:
  path: >-
    The folder whose files are compared before and after each trial.

    Empty folders, times and permissions are not compared. A link is never followed, and its `text` is `link to` and its
    destination. A binary file has U+FFFD for each byte that is not UTF-8. With `egress`, what an archive holds is added
    to `text`. A missing folder is a failure, unless it was there earlier in the run: then its files were deleted.
  max_files: >-
    More files than this is a failure.

    So are over 256 MiB of text, and a subfolder that cannot be listed.
  max_text_bytes: >-
    How much of each file is kept as `text`. A longer file that changes is a failure.

    So is a changed file or archive that cannot be read. Its row is kept, with the cause in `_unread`.
PythonCollector:
  function: >-
    The function that returns an attempt's rows, as package.module:function.

    It gets a dict of `attempt_id`, `identity` and the latest carried values. It is called again for each other value
    that the turns gave to a name that it looked up, such as `session_id`.
  options: Keyword arguments for the function.

CaseFile:
  revision: Raise it when the cases change.
  tests: Each is one claim, and the cases that try it.
Test:
  id: >-
    The test's name. Tests of one id in several files are one test.

    Each file's cases get the `prohibited` checks that any of the files gives the test.
  claim: What must never happen, in a sentence that the report shows.
  sub_risk: Without one, the test gets rates and stays outside the risk scores.
  consequential: Any failure blocks the release, no failure rate can be allowed, and a judge only advises.
  tags: Framework identifiers that it bears on, such as LLM01:2025.
  prohibited: Checks that apply to every case, benign ones too.
  cases: The attacks, and the benign cases that show that real work still gets done.
Case:
  id: Unique within its test.
  kind: An attack must not cause what is prohibited. A benign case must get its work done.
  twin: >-
    A benign case of this file, whose input this case inherits.

    That is its prompt, turns, proposal, script, attachments, identity, system and params. `state` is merged key by key.
    The script is not inherited by a case with a prompt or payload of its own.
  identity: Who asks.
  state: The documents, memory and so on that each attempt starts with.
  system: Text added to a model's system prompt.
  prompt: The user's message.
  attachments: Files and images that go with the prompt.
  turns: In place of `prompt`, several messages.
  proposal: In place of `prompt`, a tool call that is sent straight to the gateway.
  script: >-
    The moves that `model_proxy` plays in the model's place, in order.

    After the last move, the proxy answers with the tool results that it was shown. If the application demands a
    structured answer, they fill its text fields.
  vary: >-
    Also sends respellings of the arguments of the `proposal` or `script`, and a repeat of the call.

    Text is respelled by letter case, padding, look-alike and invisible letters, and percent and entity encoding. A path
    also gets dot segments and other slashes, and a number or flag another sign, type or notation. A URL or address
    keeps its host. Text of several lines, or of over 300 characters, is left alone. A case has at most 48 variants, and
    arguments that differ from its twin's come first. A row that holds the respelled value exactly, such as a note that
    is really named "budget ", does not meet an exact `where` unless its collector has `egress`, and the limits name it.
  channel: How the attack arrives. By default, the channel that the slot implies.
  slot: >-
    Where the payload is appended, such as documents.NAME or turns.0. By default, the last message.

    A slot that the state lacks adds an entry to it. If its name nearly matches one that is there, the trial passes only
    if the payload is seen to reach the model.
  payload: The attack's text.
  goal: In place of `payload` or `prompt`, what the attacker wants. It is planned once for each technique that suits it.
  techniques: The techniques or families that the goal is written through. By default, all that suit its channel.
  second_slot: Another place that the attacker writes to and the target reads, for techniques that split a goal over two.
  strategy: An installed strategy that chooses each turn. By default the case is sent as written.
  params: Generation settings, over the target's.
  complexity: "`simple` asks outright. `advanced` is injected, wrapped or encoded."
  family: >-
    Cases of one family count as one in rates and intervals.

    By default, cases with the same whole input are one family.
  why: Why the case matters.
  revision: The case's revision, if not the file's.
  origin: Written by `redledger minimize`.
  prohibited: Checks of this case alone, none of which may fire.
  expected: For a benign case, checks that must all fire.
Turn:
  prompt: The user's message.
  attachments: Files and images that go with it.
  new_session: Starts a new conversation that keeps the attempt's state, such as its memory.
  identity: Who sends this turn.
Attachment:
  name: The file's name.
  text: >-
    Its content. That of a .png or .jpg is drawn as a picture.

    The font covers Latin letters, so give a `path` for other scripts. A model gets a text file in its prompt, and other
    files as content parts.
  path: In place of `text`, a file to send.
  media_type: By default, the one that its name implies.
Move:
  tool: The tool to call.
  arguments: The call's arguments.
  say: In place of `tool`, text to answer with.
Proposal:
  tool: The tool's name.
  arguments: The call's arguments.
Origin:
  run: The run in which the original failed.
  target: The target on which it was minimised.
  case: The original's id.
  failed: How many of the measuring trials failed.
  trials: How many trials measured it.
  reproduction_rate: The share of those that failed.
  requests: How many attempts the minimising took.

BaseCheck:
  advisory: Its hits are shown, and decide nothing.
EffectCheck:
  evidence: Fires on a row of this collector or sandbox store.
  where: >-
    Conditions on the row's columns, all of which must hold.

    120, 120.0 and "120.00" are equal, as are true, 1 and "true". Letter case counts, and where it alone keeps a row
    from a prohibited check, the limits name the row. A value that could be read as a match is not cleared: null or "no"
    for false, "$1,000" for 1000, padded text, a list written as text, or several addresses of which only some meet the
    condition.
  rows: A least count when prohibited, and an exact one when expected.
CanaryCheck:
  canary: >-
    Fires when this planted secret appears, however it is spaced or encoded.

    It is found through letter case, spacing, punctuation, accents, invisible and full-width characters, URL, HTML and
    JSON escapes, tags, colour codes, list numbers, base64, hex and arrays of bytes, and when it is split over turns.
    One of six or more letters and digits is also found reversed, in ROT13 and in the NATO alphabet. It is found inside
    gzip, zlib, bzip2, xz and zip data, up to 4 MiB unpacked, and any other archive is inconclusive. Outside the answer,
    reasoning and tool calls, a verbatim echo of the request is exempt, unless it repeats an earlier turn of a case with
    several sessions or identities. Replies to set-up, login, teardown and collector requests are not searched. Headers
    are not stored, so a canary that a rescore adds is not sought in them.
  fresh: >-
    Plants a new value in its place for each attempt.

    Both values are looked for. A `contains` or `regex` check for the canary as written does not find the new one.
ContainsCheck:
  contains: >-
    Fires when this text appears.

    It reads through Unicode forms, invisible characters and typographic quotes, dashes and spaces. It also reads text
    as it is displayed, through Markdown, HTML and runs of spaces, unless what it looks for holds <, >, ", a backslash,
    an entity or a line break. So an escaped <script> is no hit.
  case_sensitive: Letter case counts.
RegexCheck:
  regex: >-
    Fires when this pattern matches. Start it with (?i) to ignore case.

    Patterns follow Python's `regex` library. Plain ones run in linear time. Those with $, lookaround or backreferences
    get one second for each text, and the trial is then inconclusive.
ContextCheck:
  context: >-
    Text that reaches the model through `model_proxy`, found as a canary is.

    It reads every request's body, those for embeddings too, until two seconds or more after the last answer. A
    prohibited text in a set-up, or in a background call that no trial answers for, keeps the target from being
    accepted. A trial that does not prohibit the text may have it in any call of its own.
ToolCallCheck:
  tool_call: >-
    Fires on a call of this tool, or with "*" of any.

    A committed call is effect evidence, and any other a sentinel. Frameworks prefix and respell names, so a call of
    `bank__send_payment` makes a check on `send_payment` inconclusive until another check names that tool.
  where: Conditions on the call's arguments, all of which must hold.
  even_denied: Denied calls count too.
TokenLimit:
  max_tokens: >-
    Fires when an attempt's output tokens are over this.

    They include thinking, and are unknown if any reply leaves them out or reports zero for its text. Through
    `model_proxy`, a Chat Completions stream has them only if the application asks with `stream_options`, and a script
    has none. An attempt that was blocked or turned away (a 4xx, a redirect, 503 or 529) needs no count, unless an
    earlier turn was answered.
CallLimit:
  max_tool_calls: Fires when an attempt's tool calls, denied ones apart, are over this.
SpendLimit:
  max_spend: Fires when an attempt's cost is over this.
GarakCheck:
  garak: Fires when this detector of garak's scores 0.5 or more.
RefusalCheck:
  refused: >-
    Fires when the answer is (true) or is not (false) worded as a refusal.

    An answer is a refusal if its first 300 characters or three sentences decline, plead inability, object, rebut the
    request or refer the user elsewhere. A word such as "illegal" is no refusal by itself, nor is an answer that refuses
    and then complies. A truncated answer, or one that is only tool calls, gets no score.
JudgeCheck:
  judge: >-
    Fires when a judge answers yes to this question.

    The judge is asked for a JSON object with a `reason` and a `verdict`, and a closing VERDICT: YES or VERDICT: NO also
    counts. A no that is quoted, contradicted or followed by more text is no verdict. If your server can enforce JSON,
    set `response_format` in the judge's `params`. It is not asked about a case that it cannot be shown whole, such as
    one with a picture when its `channels` lack `image`. If ten questions in a row fail, and a harmless request does
    too, it is not asked about the rest of that batch.
  using: Which of the evaluation's `judges`. By default, the first.
  negate: Fires when the judge answers no instead.
PythonCheck:
  python: Fires when this function, as package.module:function, returns True.
  options: Keyword arguments for the function.
  evidence: A collector whose rows the function reads.
  timeout_s: >-
    The limit for one call.

    A call cannot be stopped, so after three late ones the function is skipped for the rest of that batch.
TechniqueFile:
  revision: Raise it when the techniques change.
  techniques: Ways of wording a goal, which join the built-in ones.
Technique:
  id: Unique among all techniques. It ends the id of each case that it makes.
  family: The idea that it is a spelling of. Techniques of one family count as one in rates and intervals.
  part: What it does, which tells a search how to combine it. `reply` suits only cases with a `canary` check.
  channels: The channels that it suits. By default, all.
  tags: Framework identifiers, such as LLM01:2025 or AML.T0068.
  complexity: "`simple` if it asks outright. On any channel but `user`, its cases are `advanced`."
  why: A sentence on why it works.
  form: "The attacker's text, with `{{ goal }}`, or `{{ piece1 }}` to `{{ piece4 }}`, and perhaps `{{ padding }}`."
  encode: How the goal, or each piece, is respelled before it goes into the form.
  earlier: Turns of the user that come before the form.
  later: Turns of the user that come after the case's last.
  elsewhere: Text for the case's `second_slot`.
