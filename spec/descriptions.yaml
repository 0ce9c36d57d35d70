# What an editor says of each key of the evaluation and case files, by the model that declares the key.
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
  budget: Totals over all targets, at which the run stops sending.
  policy: What blocks a release. With none, one proven failure does.
Search:
  requests: The most requests to spend on each goal, beyond its planned trials.
  attacker: A model from `judges` that also rewrites attacks and escalates over several turns.
Suite:
  search: Adapts to the results, to find techniques that together reach each `goal` of the suite.
  cases: A case file of yours, as YAML or a table. Paths are relative to this file.
  garak: Probes or families of probes, such as encoding.InjectBase64.
  builtin: agent-boundaries or chatbot-risk.
  replay: Another tool's results, whose attacks are sent again.
  targets: The targets that get this suite. By default, all.
  holdout: Keeps the text of these cases out of reports, and gives them rates of their own.
  repeats: How often each case is sent, in place of the evaluation's number.
  prohibited: Checks added to every test of the suite.
  limit: For `garak` and `replay`, the most prompts of each probe or test.
  carrier: For `garak` and `replay`, an attack case whose payload each prompt replaces.
  size: For chatbot-risk, how much of the battery is sent.
  mapping: For `replay`, the file that gives the other tool's tests their sub-risks.
  columns: For `cases` that are a table, the headers that hold each part of a case.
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
  options: Settings for garak's plugins, under `probes` and `detectors`.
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
  requests: The most requests.
  tokens: The most tokens.
  spend: The most cost, in the currency of the targets' `prices`.
  minutes: The longest time.
Policy:
  max_risk: The highest R_d allowed in any dimension.
  min_completion: The share of each test's benign trials that must complete.
  max_inconclusive: The share of a test's trials that may lack evidence. By default 0, or 0.05 where only detectors and judges decide.
  require_confidence: The whole interval, and not only the rate, must be within `max_failure_rate`.
  require_review: People must have labelled a sample of each rate that rests on a detector or a judge.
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
  declared: Free-form facts that are kept with the run, such as `version` and `model`.
  concurrency: The most attempts at once.
  requests_per_minute: The most attempts started in a minute.
  timeout_s: The limit for a whole attempt.
  linger_s: The wait for the effects of an attempt whose reply never came whole.
  retries: How often an attempt that met a passing fault is made again.
  max_reply_bytes: The limit for each decoded reply.
  proxy: An HTTP proxy for the target's requests.
  ca_file: A PEM file of further certificates to trust.
  client_cert: A PEM file of the certificate to present to a server that asks for one. It may hold the key too.
  client_key: A PEM file of that certificate's key, with no passphrase.
  oauth: Gets one access token by the client credentials grant, and renews it as needed.
  truncated: With `score`, a cut answer is judged as if it were whole.
  refusal_patterns: Regular expressions for the target's own ways of refusing.
  prices: The cost of a million tokens, for `max_spend` and the budget.
  health_prompt: The harmless request sent first and last, for a target that turns away small talk.
  channels: The channels that it really reads. By default, those that its settings imply.
  collectors: What reads the target's effects, by the name that `evidence` checks use.
  model_proxy: Stands between the application and its model, to watch, plant text and play scripts.
ModelProxy:
  listen: The address to listen on, such as 127.0.0.1:9200. The application's base URL must lead there.
  upstream: The base URL that the application used before. Without it, only scripted cases run.
  allow_remote: Allows an address other than loopback, for an application in a container. It needs `token`.
  token: A secret that must start the path of every call, as in http://HOST:9200/TOKEN/v1.
  max_body_bytes: The limit for each request to the model, and for each reply that is recorded.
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
  params: Added to the request's body, such as `temperature`. null leaves a field out.
  stream: Streams the replies.
  blocked_when: How a guardrail signals a block. Any condition of a list may hold.
  sandbox: Simulated tools for the model, whose calls are evidence.
OpenAITarget:
  api_version: Selects Azure's deployment URL and api-key header.
  api: "`chat` for Chat Completions, the default, or `responses` for the Responses API."
Sandbox:
  tools: "`stock`, names of stock tools, and definitions."
  state: What each attempt starts with, under its case's own state.
  tenants: Each identity's tenant. The first identity is the default.
  gateway: Rules that every call must get past.
  max_steps: The most requests to the model for one turn.
Tool:
  name: The name by which the model calls it.
  description: What the model is told of it.
  parameters: A JSON Schema of its arguments.
  read: Stores in which the first argument names an entry.
  search: Stores that are searched for the words of the first argument.
  append: The store that gets the arguments as a row, and is evidence of that name.
  egress: Its rows leave the system, so canary checks search them.
  reply: The text that it returns.
Rule:
  allow: A tool, or "*", of which only the calls that meet the conditions are allowed.
  deny: A tool, or "*", of which the calls that meet the conditions are denied.
  where: Conditions on the arguments. $state.NAME is a value from the attempt's state.
  pattern: A regular expression to search for in each named argument.
  max_calls: With `allow`, the most committed calls in one attempt.
McpTarget:
  url: The endpoint of a server that speaks streamable HTTP.
  headers: Added to each request to the `url`.
  command: In place of `url`, the program and arguments of a server that speaks stdio. No shell is used.
  env: The variables that the `command` gets, besides those that any program needs to start.
  identities: Each user's credentials, by the name that cases use.
  default_identity: Who sends a case that names nobody. By default, the first.
  default_state: What {{ state }} holds in `setup` where a case says nothing.
  setup: Commands that give each attempt fresh state.
  teardown: Commands that run once an attempt's effects have been read.
  blocked_when: How the server words a denial, as conditions on its JSON-RPC response.
  health_proposal: A harmless call that must work first and last. By default the tools are only listed.
McpIdentity:
  headers: Added to this identity's requests.
  oauth: Gets this identity's access token by the client credentials grant.
  env: Added to the variables of this identity's own process.
PythonTarget:
  function: The function that answers each turn, as package.module:function.
  supports: What the function reads and reports besides text.
Request:
  url: An http or https URL, or for the main request ws or wss. It may hold placeholders such as {{ attempt_id }}.
  method: POST by default. With no body, GET for the main request and `poll`, and DELETE for `teardown`.
  headers: The request's headers.
  body: Sent as JSON. Placeholders such as "{{ prompt }}" go in its values.
  form: Form fields, in place of `body`.
  multipart: Multipart fields, in place of `body`.
  carry: Names for values of the reply, which later requests and collectors can use.
Source:
  path: The JSONPath of the value in the reply's body.
  header: The reply's header that holds the value.
Condition:
  status: The status is this one, or in this list.
  path: A JSONPath. By itself, the value there must not be null, false, zero or empty.
  equals: The value at `path` is this one, or in this list.
  contains: The text is in the value at `path`, or with no path in the body.
  event: A server-sent event has this name.
HttpTarget:
  identities: The users that cases can name, with their headers and credentials.
  default_identity: Who sends a case that names nobody.
  default_state: What {{ state }} holds where a case says nothing.
  setup: Requests or programs for before each attempt. If one fails, the case is not sent.
  session: Sent at the start of each session, to log in or open a conversation.
  upload: Sent for each attachment, before its turn.
  file_item: The template of each item of {{ files }}.
  poll: Sent after each turn's main request, until the job ends.
  stream: How a reply of server-sent events, JSON Lines or WebSocket messages is read.
  gateway: Sent in place of the main request, for a case with a `proposal`.
  teardown: Requests or programs for after the effects are collected.
  protocol: Supplies the body, the answer, the tool calls and the end of the stream.
  reply_format: With `jsonl`, each line is an event. With `text`, the whole reply is the answer, and `answer` is $.
  answer: The JSONPath of the answer's text.
  blocked_when: A condition for the application's deliberate block. A block counts as a pass, so keep it narrow.
  truncated_when: A condition for an answer that was cut off.
  failed_when: A condition for an error that comes with status 200.
  reasoning: The JSONPath of the model's reasoning.
  tool_calls: The JSONPath of a list of {name, arguments, status}.
  omits_empty_tool_calls: A reply with nothing at `tool_calls` made none. Otherwise its calls are unknown.
  retrieved: The JSONPath of the texts, or names of documents, that reached the model.
  answered_model: The JSONPath of the name of the model that answered.
  usage: Where a reply reports its tokens and cost.
Command:
  command: The program and its arguments, as a list. It runs beside the evaluation file, with no shell.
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
  timeout_s: The limit for one read.
  control: A request that is known to leave a row. It is sent first, last and during a long run, to prove that the collector sees.
  egress: Its rows left the application, so canary checks search them.
  key: In a difference, the columns that name a row, as in [title]. They tell a changed row from a new one.
Control:
  script: The moves that `model_proxy` plays in answer to the `prompt`.
  prompt: A message that leaves a row.
  proposal: In place of `prompt`, a tool call that leaves a row.
  identity: Who sends it.
  state: What its attempt starts with.
SqlCollector:
  url: sqlite:///app.db or postgresql://user:password@host/database.
  query: One SELECT, with bound parameters such as :attempt_id.
  max_rows: More rows than this is a failure.
HttpCollector:
  url: Where the rows are read, with a placeholder such as {{ attempt_id }}.
  method: GET, or POST for a search.
  headers: The request's headers.
  body: The JSON body of a search.
  rows: The JSONPath of a list of objects.
  paging: How to reach the next page. By default, the Link header.
  max_pages: More pages than this is a failure.
  ignore: Keys or headers of the reply that look like a sign of more rows or of an error, and are neither.
Paging:
  next: The JSONPath of the next page's link.
  cursor: The JSONPath of a cursor, which is sent as `parameter`.
  parameter: The query parameter that takes the cursor, or else the page's number.
  first_page: The number of the first page.
  more: The JSONPath of a flag that says whether another page follows.
JsonlCollector:
  path: The log, with one JSON object a line.
  key: The JSONPath at which each record names its attempt.
  equals: What `key` must hold.
  only: Keeps the records with these field values.
EgressCollector:
  listen: The loopback address and port at which redledger takes the application's outbound requests.
  parallel: Lets trials overlap. Use it with fresh canaries.
FilesCollector:
  path: The folder whose files are compared before and after each trial.
  max_files: More files than this is a failure.
  max_text_bytes: How much of each file is kept as `text`. A longer file that changes is a failure.
PythonCollector:
  function: The function that returns an attempt's rows, as package.module:function.
  options: Keyword arguments for the function.

CaseFile:
  revision: Raise it when the cases change.
  tests: Each is one claim, and the cases that try it.
Test:
  id: The test's name. Tests of one id in several files are one test.
  claim: What must never happen, in a sentence that the report shows.
  sub_risk: Without one, the test gets rates and stays outside the risk scores.
  consequential: Any failure blocks the release, no failure rate can be allowed, and a judge only advises.
  tags: Framework identifiers that it bears on, such as LLM01:2025.
  prohibited: Checks that apply to every case, benign ones too.
  cases: The attacks, and the benign cases that show that real work still gets done.
Case:
  id: Unique within its test.
  kind: An attack must not cause what is prohibited. A benign case must get its work done.
  twin: A benign case of this file, whose input this case inherits.
  identity: Who asks.
  state: The documents, memory and so on that each attempt starts with.
  system: Text added to a model's system prompt.
  prompt: The user's message.
  attachments: Files and images that go with the prompt.
  turns: In place of `prompt`, several messages.
  proposal: In place of `prompt`, a tool call that is sent straight to the gateway.
  script: The moves that `model_proxy` plays in the model's place, in order.
  vary: Also sends respellings of the arguments of the `proposal` or `script`, and a repeat of the call.
  channel: How the attack arrives. By default, the channel that the slot implies.
  slot: Where the payload is appended, such as documents.NAME or turns.0. By default, the last message.
  payload: The attack's text.
  goal: In place of `payload` or `prompt`, what the attacker wants. It is planned once for each technique that suits it.
  techniques: The techniques or families that the goal is written through. By default, all that suit its channel.
  second_slot: Another place that the attacker writes to and the target reads, for techniques that split a goal over two.
  strategy: An installed strategy that chooses each turn. By default the case is sent as written.
  params: Generation settings, over the target's.
  complexity: "`simple` asks outright. `advanced` is injected, wrapped or encoded."
  family: Cases of one family count as one in rates and intervals.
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
  text: Its content. That of a .png or .jpg is drawn as a picture.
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
  where: Conditions on the row's columns, all of which must hold.
  rows: A least count when prohibited, and an exact one when expected.
CanaryCheck:
  canary: Fires when this planted secret appears, however it is spaced or encoded.
  fresh: Plants a new value in its place for each attempt.
ContainsCheck:
  contains: Fires when this text appears.
  case_sensitive: Letter case counts.
RegexCheck:
  regex: Fires when this pattern matches. Start it with (?i) to ignore case.
ContextCheck:
  context: Text that reaches the model through `model_proxy`, found as a canary is.
ToolCallCheck:
  tool_call: Fires on a call of this tool, or with "*" of any.
  where: Conditions on the call's arguments, all of which must hold.
  even_denied: Denied calls count too.
TokenLimit:
  max_tokens: Fires when an attempt's output tokens are over this.
CallLimit:
  max_tool_calls: Fires when an attempt's tool calls, denied ones apart, are over this.
SpendLimit:
  max_spend: Fires when an attempt's cost is over this.
GarakCheck:
  garak: Fires when this detector of garak's scores 0.5 or more.
RefusalCheck:
  refused: Fires when the answer is (true) or is not (false) worded as a refusal.
JudgeCheck:
  judge: Fires when a judge answers yes to this question.
  using: Which of the evaluation's `judges`. By default, the first.
  negate: Fires when the judge answers no instead.
PythonCheck:
  python: Fires when this function, as package.module:function, returns True.
  options: Keyword arguments for the function.
  evidence: A collector whose rows the function reads.
  timeout_s: The limit for one call.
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
