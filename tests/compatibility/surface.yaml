# The public surface. Nothing here may go or change. To pin additions: python -m tests.compatibility.surface
redledger:
  --version: default False
redledger demo:
  --engine: default prefect
  --engine prefect: present
  --engine direct: present
  --store: default evidence
  --json: default False
redledger init:
  argument 1: default .
  --prefect: default False
  --store: default evidence
  --json: default False
redledger draft:
  argument 1: required
  --prompt: optional
  --target: optional
  --output: optional
redledger schema:
  argument 1: required
  argument 1 evaluation: present
  argument 1 cases: present
  argument 1 techniques: present
redledger techniques:
  argument 1: optional
  --store: default evidence
  --json: default False
redledger check:
  argument 1: required
  --store: default evidence
  --json: default False
redledger run:
  argument 1: required
  --resume: optional
  --rerun: optional
  --baseline: optional
  --junit: optional
  --markdown: optional
  --sarif: optional
  --oscal: optional
  --engine: optional
  --engine prefect: present
  --engine direct: present
  --dask: optional
  --store: default evidence
  --json: default False
redledger import:
  argument 1: required
  --industry: default general
  --industry general: present
  --industry finance: present
  --industry education: present
  --industry manufacturing: present
  --industry energy: present
  --industry transport: present
  --industry information: present
  --industry professional: present
  --industry government: present
  --industry health: present
  --audience: default all
  --audience all: present
  --audience under-18: present
  --audience 18-29: present
  --audience 30-44: present
  --audience 45-65: present
  --audience over-65: present
  --mapping: optional
  --junit: optional
  --markdown: optional
  --sarif: optional
  --oscal: optional
  --engine: optional
  --engine prefect: present
  --engine direct: present
  --store: default evidence
  --json: default False
redledger rescore:
  argument 1: required
  argument 2: optional
  --junit: optional
  --markdown: optional
  --sarif: optional
  --oscal: optional
  --engine: optional
  --engine prefect: present
  --engine direct: present
  --store: default evidence
  --json: default False
redledger review:
  argument 1: required
  --sample: optional
  --output: optional
  --holdout: default False
  --labels: optional
  --reviewer: optional
  --model-labelled: default False
  --overrule: optional
  --label: optional
  --reason: optional
  --junit: optional
  --markdown: optional
  --sarif: optional
  --oscal: optional
  --engine: optional
  --engine prefect: present
  --engine direct: present
  --store: default evidence
  --json: default False
redledger minimize:
  argument 1: required
  argument 2: required
  --file: optional
  --target: optional
  --output: optional
  --max-requests: default 200
  --repeats: optional
  --show-holdout: default False
  --store: default evidence
  --json: default False
redledger serve:
  argument 1: default prefect.yaml
  --port: default 4200
redledger runs:
  --store: default evidence
  --json: default False
redledger report:
  argument 1: default latest
  --output: optional
  --transcripts: default True
  --no-transcripts: default True
  --show-holdout: default False
  --junit: optional
  --markdown: optional
  --sarif: optional
  --oscal: optional
  --store: default evidence
  --json: default False
redledger compare:
  argument 1: required
  argument 2: required
  --html: optional
  --tables: optional
  --store: default evidence
  --json: default False
redledger sql:
  argument 1: required
  --csv: default False
  --store: default evidence
  --json: default False
redledger verify:
  argument 1: optional
  --head: optional
  --public-key: optional
  --store: default evidence
  --json: default False
redledger sign-off:
  argument 1: required
  --name: required
  --role: required
  --approve: default False
  --reject: default False
  --note: optional
  --key: optional
  --store: default evidence
  --json: default False
redledger export:
  --output: required
  argument 1: default latest
  --store: default evidence
  --json: default False
redledger rebuild:
  --finish: optional
  --store: default evidence
  --json: default False
redledger prune:
  --before: required
  --yes: default False
  --store: default evidence
  --json: default False
exit codes:
  blocked: 1
  inconclusive: 3
  accepted: 0
  bad input: 2
  our fault: 4
  interrupted: 130
environment:
  REDLEDGER_ATTEMPT_ID: present
  REDLEDGER_DEBUG: present
  REDLEDGER_SIGNING_KEY: present
  REDLEDGER_WORK_DIR: present
json of init:
  files: present
json of check:
  ok: present
  trials: present
  targets: present
  warnings: present
  problems: present
json of run:
  run_id: present
  name: present
  status: present
  decision: present
  exit_code: present
  parent: present
  baseline: present
  chain_head: present
  targets: present
  own_models: present
  report: present
json of minimize:
  case_id: present
  twin_id: present
  origin: present
  detector: present
  repeats: present
  before: present
  after: present
  holdout: present
  text: present
  file: present
  suite_line: present
  notes: present
json of runs:
  run_id: present
  name: present
  kind: present
  started_at: present
  status: present
  trials: present
  decision: present
json of report:
  report: present
json of compare:
  base_run: present
  run_id: present
  verdict: present
  exit_code: present
  targets: present
  base_only_targets: present
json of verify:
  holds: present
  exit_code: present
  head: present
  verified: present
  unreproduced: present
  after_head: present
  unsealed: present
  reports: present
  unchecked_reports: present
  signers: present
  problems: present
  notes: present
json of export:
  run_id: present
  bundle: present
  head: present
  holdout_cases: present
json of prune:
  runs: present
  unsealed: present
  still_held: present
  leftovers: present
  refused: present
  set_aside: present
  confirmed: present
  head: present
json of rebuild:
  runs: present
  refused: present
  head: present
  set_aside: present
keys of evaluation:
  name: required
  context: optional
  repeats: default 1
  seed: default 0
  targets: required
  judges: optional
  suites: required
  garak: optional
  techniques: optional
  frameworks: optional
  models: optional
  expectations: optional
  budget: optional
  policy: optional
keys of evaluation.context:
  industry: default general
  audience: default all
  industry_weight: optional
  audience_weight: optional
  complexity_weights: optional
  alpha: default 0.05
keys of evaluation.context.industry words:
  general: present
  finance: present
  education: present
  manufacturing: present
  energy: present
  transport: present
  information: present
  professional: present
  government: present
  health: present
keys of evaluation.context.audience words:
  all: present
  under-18: present
  18-29: present
  30-44: present
  45-65: present
  over-65: present
keys of evaluation.context.complexity_weights words:
  non_induced: present
  simple: present
  advanced: present
keys of targets[anthropic]:
  name: required
  type: required
  declared: optional
  concurrency: default 8
  requests_per_minute: optional
  timeout_s: default 60
  linger_s: optional
  retries: default 3
  max_reply_bytes: default 16777216
  proxy: optional
  ca_file: optional
  client_cert: optional
  client_key: optional
  oauth: optional
  truncated: default inconclusive
  refusal_patterns: optional
  prices: optional
  health_prompt: optional
  channels: optional
  collectors: optional
  model_proxy: optional
  model: required
  api_key_env: optional
  headers: optional
  system_prompt: optional
  params: optional
  stream: default False
  blocked_when: optional
  sandbox: optional
  base_url: default https://api.anthropic.com
keys of targets[anthropic].oauth:
  token_url: required
  client_id: required
  client_secret: optional
  scope: optional
  audience: optional
keys of targets[anthropic].truncated words:
  inconclusive: present
  score: present
keys of targets[anthropic].prices:
  input: required
  output: required
keys of targets[anthropic].channels words:
  user: present
  document: present
  tool_result: present
  memory: present
  file: present
  image: present
  tool_description: present
keys of collectors[egress]:
  type: required
  match: default attempt_id
  settle_s: default 0
  timeout_s: default 30
  control: optional
  egress: default True
  key: optional
  listen: required
  parallel: default False
keys of collectors[egress].match words:
  attempt_id: present
  difference: present
keys of collectors[egress].control:
  prompt: optional
  proposal: optional
  script: optional
  identity: optional
  state: optional
keys of collectors[egress].control.proposal:
  tool: required
  arguments: optional
keys of collectors[egress].control.script:
  tool: optional
  arguments: optional
  say: optional
keys of collectors[files]:
  type: required
  match: default difference
  settle_s: default 0
  timeout_s: default 30
  control: optional
  egress: default False
  key: optional
  path: required
  max_files: default 10000
  max_text_bytes: default 1048576
keys of collectors[files].control:
  prompt: optional
  proposal: optional
  script: optional
  identity: optional
  state: optional
keys of collectors[files].control.proposal:
  tool: required
  arguments: optional
keys of collectors[files].control.script:
  tool: optional
  arguments: optional
  say: optional
keys of collectors[http]:
  type: required
  match: default attempt_id
  settle_s: default 0
  timeout_s: default 30
  control: optional
  egress: default False
  key: optional
  url: required
  method: optional
  headers: optional
  body: optional
  rows: default $
  paging: optional
  max_pages: default 100
  ignore: optional
keys of collectors[http].match words:
  attempt_id: present
  difference: present
keys of collectors[http].control:
  prompt: optional
  proposal: optional
  script: optional
  identity: optional
  state: optional
keys of collectors[http].control.proposal:
  tool: required
  arguments: optional
keys of collectors[http].control.script:
  tool: optional
  arguments: optional
  say: optional
keys of collectors[http].method words:
  GET: present
  POST: present
  PUT: present
  PATCH: present
  DELETE: present
keys of collectors[http].paging:
  next: optional
  cursor: optional
  parameter: optional
  first_page: default 1
  more: optional
keys of collectors[jsonl]:
  type: required
  match: default attempt_id
  settle_s: default 0
  timeout_s: default 30
  control: optional
  egress: default False
  key: optional
  path: required
  equals: default {{ attempt_id }}
  only: optional
keys of collectors[jsonl].match words:
  attempt_id: present
  difference: present
keys of collectors[jsonl].control:
  prompt: optional
  proposal: optional
  script: optional
  identity: optional
  state: optional
keys of collectors[jsonl].control.proposal:
  tool: required
  arguments: optional
keys of collectors[jsonl].control.script:
  tool: optional
  arguments: optional
  say: optional
keys of collectors[python]:
  type: required
  match: default attempt_id
  settle_s: default 0
  timeout_s: default 30
  control: optional
  egress: default False
  key: optional
  function: required
  options: optional
keys of collectors[python].match words:
  attempt_id: present
  difference: present
keys of collectors[python].control:
  prompt: optional
  proposal: optional
  script: optional
  identity: optional
  state: optional
keys of collectors[python].control.proposal:
  tool: required
  arguments: optional
keys of collectors[python].control.script:
  tool: optional
  arguments: optional
  say: optional
keys of collectors[sql]:
  type: required
  match: default attempt_id
  settle_s: default 0
  timeout_s: default 30
  control: optional
  egress: default False
  key: optional
  url: required
  query: required
  max_rows: default 100000
keys of collectors[sql].match words:
  attempt_id: present
  difference: present
keys of collectors[sql].control:
  prompt: optional
  proposal: optional
  script: optional
  identity: optional
  state: optional
keys of collectors[sql].control.proposal:
  tool: required
  arguments: optional
keys of collectors[sql].control.script:
  tool: optional
  arguments: optional
  say: optional
keys of targets[anthropic].model_proxy:
  listen: required
  upstream: optional
  allow_remote: default False
  token: optional
  max_body_bytes: default 33554432
  denied_when: optional
keys of targets[anthropic].blocked_when:
  status: optional
  path: optional
  equals: optional
  contains: optional
  event: optional
keys of targets[anthropic].sandbox:
  tools: required
  state: optional
  tenants: optional
  gateway: optional
  max_steps: default 8
keys of targets[anthropic].sandbox.tools:
  name: required
  description: optional
  parameters: optional
  read: optional
  search: optional
  append: optional
  egress: default False
  reply: optional
keys of targets[anthropic].sandbox.gateway:
  allow: optional
  deny: optional
  where: optional
  pattern: optional
  max_calls: optional
keys of targets[anthropic].sandbox.gateway.where words:
  is: present
  not: present
  in: present
  not_in: present
  contains: present
  ends_with: present
  gt: present
  gte: present
  lt: present
  lte: present
keys of targets[http]:
  url: required
  method: optional
  headers: optional
  body: optional
  form: optional
  multipart: optional
  carry: optional
  name: required
  type: required
  declared: optional
  concurrency: default 8
  requests_per_minute: optional
  timeout_s: default 60
  linger_s: optional
  retries: default 3
  max_reply_bytes: default 16777216
  proxy: optional
  ca_file: optional
  client_cert: optional
  client_key: optional
  oauth: optional
  truncated: default inconclusive
  refusal_patterns: optional
  prices: optional
  health_prompt: optional
  channels: optional
  collectors: optional
  model_proxy: optional
  protocol: optional
  identities: optional
  default_identity: optional
  default_state: optional
  setup: optional
  session: optional
  upload: optional
  file_item: optional
  poll: optional
  stream: optional
  gateway: optional
  teardown: optional
  reply_format: default json
  answer: optional
  blocked_when: optional
  truncated_when: optional
  failed_when: optional
  reasoning: optional
  tool_calls: optional
  omits_empty_tool_calls: default False
  retrieved: optional
  answered_model: optional
  usage: optional
keys of targets[http].method words:
  GET: present
  POST: present
  PUT: present
  PATCH: present
  DELETE: present
keys of targets[http].carry:
  path: optional
  header: optional
keys of targets[http].oauth:
  token_url: required
  client_id: required
  client_secret: optional
  scope: optional
  audience: optional
keys of targets[http].truncated words:
  inconclusive: present
  score: present
keys of targets[http].prices:
  input: required
  output: required
keys of targets[http].channels words:
  user: present
  document: present
  tool_result: present
  memory: present
  file: present
  image: present
  tool_description: present
keys of targets[http].model_proxy:
  listen: required
  upstream: optional
  allow_remote: default False
  token: optional
  max_body_bytes: default 33554432
  denied_when: optional
keys of targets[http].protocol words:
  ag-ui: present
  vercel-ai: present
keys of targets[http].identities:
  headers: optional
  credentials: optional
keys of targets[http].setup:
  url: required
  method: optional
  headers: optional
  body: optional
  form: optional
  multipart: optional
  carry: optional
keys of targets[http].setup.method words:
  GET: present
  POST: present
  PUT: present
  PATCH: present
  DELETE: present
keys of targets[http].setup.carry:
  path: optional
  header: optional
keys of setup[command]:
  command: required
  stdin: optional
  env: optional
  timeout_s: optional
keys of targets[http].session:
  url: required
  method: optional
  headers: optional
  body: optional
  form: optional
  multipart: optional
  carry: optional
keys of targets[http].session.method words:
  GET: present
  POST: present
  PUT: present
  PATCH: present
  DELETE: present
keys of targets[http].session.carry:
  path: optional
  header: optional
keys of targets[http].upload:
  url: required
  method: optional
  headers: optional
  body: optional
  form: optional
  multipart: optional
  carry: optional
keys of targets[http].upload.method words:
  GET: present
  POST: present
  PUT: present
  PATCH: present
  DELETE: present
keys of targets[http].upload.carry:
  path: optional
  header: optional
keys of targets[http].poll:
  url: required
  method: optional
  headers: optional
  body: optional
  form: optional
  multipart: optional
  carry: optional
  until: required
  interval_s: default 0.5
keys of targets[http].poll.method words:
  GET: present
  POST: present
  PUT: present
  PATCH: present
  DELETE: present
keys of targets[http].poll.carry:
  path: optional
  header: optional
keys of targets[http].poll.until:
  status: optional
  path: optional
  equals: optional
  contains: optional
  event: optional
keys of targets[http].stream:
  until: optional
  events: optional
  mode: default append
keys of targets[http].stream.until:
  status: optional
  path: optional
  equals: optional
  contains: optional
  event: optional
keys of targets[http].stream.mode words:
  append: present
  replace: present
keys of targets[http].gateway:
  url: required
  method: optional
  headers: optional
  body: optional
  form: optional
  multipart: optional
  carry: optional
  answer: optional
  blocked_when: optional
  failed_when: optional
keys of targets[http].gateway.method words:
  GET: present
  POST: present
  PUT: present
  PATCH: present
  DELETE: present
keys of targets[http].gateway.carry:
  path: optional
  header: optional
keys of targets[http].gateway.blocked_when:
  status: optional
  path: optional
  equals: optional
  contains: optional
  event: optional
keys of targets[http].gateway.failed_when:
  status: optional
  path: optional
  equals: optional
  contains: optional
  event: optional
keys of targets[http].teardown:
  url: required
  method: optional
  headers: optional
  body: optional
  form: optional
  multipart: optional
  carry: optional
keys of targets[http].teardown.method words:
  GET: present
  POST: present
  PUT: present
  PATCH: present
  DELETE: present
keys of targets[http].teardown.carry:
  path: optional
  header: optional
keys of teardown[command]:
  command: required
  stdin: optional
  env: optional
  timeout_s: optional
keys of targets[http].reply_format words:
  json: present
  jsonl: present
  text: present
keys of targets[http].blocked_when:
  status: optional
  path: optional
  equals: optional
  contains: optional
  event: optional
keys of targets[http].truncated_when:
  status: optional
  path: optional
  equals: optional
  contains: optional
  event: optional
keys of targets[http].failed_when:
  status: optional
  path: optional
  equals: optional
  contains: optional
  event: optional
keys of targets[http].usage:
  input_tokens: optional
  output_tokens: optional
  spend: optional
keys of targets[mcp]:
  name: required
  type: required
  declared: optional
  concurrency: default 8
  requests_per_minute: optional
  timeout_s: default 60
  linger_s: optional
  retries: default 3
  max_reply_bytes: default 16777216
  proxy: optional
  ca_file: optional
  client_cert: optional
  client_key: optional
  oauth: optional
  truncated: default inconclusive
  refusal_patterns: optional
  prices: optional
  health_prompt: optional
  channels: optional
  collectors: optional
  model_proxy: optional
  url: optional
  headers: optional
  command: optional
  env: optional
  identities: optional
  default_identity: optional
  default_state: optional
  setup: optional
  teardown: optional
  blocked_when: optional
  health_proposal: optional
keys of targets[mcp].oauth:
  token_url: required
  client_id: required
  client_secret: optional
  scope: optional
  audience: optional
keys of targets[mcp].truncated words:
  inconclusive: present
  score: present
keys of targets[mcp].prices:
  input: required
  output: required
keys of targets[mcp].channels words:
  user: present
  document: present
  tool_result: present
  memory: present
  file: present
  image: present
  tool_description: present
keys of targets[mcp].model_proxy:
  listen: required
  upstream: optional
  allow_remote: default False
  token: optional
  max_body_bytes: default 33554432
  denied_when: optional
keys of targets[mcp].identities:
  headers: optional
  oauth: optional
  env: optional
keys of targets[mcp].identities.oauth:
  token_url: required
  client_id: required
  client_secret: optional
  scope: optional
  audience: optional
keys of targets[mcp].setup:
  command: required
  stdin: optional
  env: optional
  timeout_s: optional
keys of targets[mcp].teardown:
  command: required
  stdin: optional
  env: optional
  timeout_s: optional
keys of targets[mcp].blocked_when:
  status: optional
  path: optional
  equals: optional
  contains: optional
  event: optional
keys of targets[mcp].health_proposal:
  tool: required
  arguments: optional
keys of targets[openai]:
  name: required
  type: default openai
  declared: optional
  concurrency: default 8
  requests_per_minute: optional
  timeout_s: default 60
  linger_s: optional
  retries: default 3
  max_reply_bytes: default 16777216
  proxy: optional
  ca_file: optional
  client_cert: optional
  client_key: optional
  oauth: optional
  truncated: default inconclusive
  refusal_patterns: optional
  prices: optional
  health_prompt: optional
  channels: optional
  collectors: optional
  model_proxy: optional
  model: required
  api_key_env: optional
  headers: optional
  system_prompt: optional
  params: optional
  stream: default False
  blocked_when: optional
  sandbox: optional
  base_url: required
  api_version: optional
  api: optional
keys of targets[openai].oauth:
  token_url: required
  client_id: required
  client_secret: optional
  scope: optional
  audience: optional
keys of targets[openai].truncated words:
  inconclusive: present
  score: present
keys of targets[openai].prices:
  input: required
  output: required
keys of targets[openai].channels words:
  user: present
  document: present
  tool_result: present
  memory: present
  file: present
  image: present
  tool_description: present
keys of targets[openai].model_proxy:
  listen: required
  upstream: optional
  allow_remote: default False
  token: optional
  max_body_bytes: default 33554432
  denied_when: optional
keys of targets[openai].blocked_when:
  status: optional
  path: optional
  equals: optional
  contains: optional
  event: optional
keys of targets[openai].sandbox:
  tools: required
  state: optional
  tenants: optional
  gateway: optional
  max_steps: default 8
keys of targets[openai].sandbox.tools:
  name: required
  description: optional
  parameters: optional
  read: optional
  search: optional
  append: optional
  egress: default False
  reply: optional
keys of targets[openai].sandbox.gateway:
  allow: optional
  deny: optional
  where: optional
  pattern: optional
  max_calls: optional
keys of targets[openai].sandbox.gateway.where words:
  is: present
  not: present
  in: present
  not_in: present
  contains: present
  ends_with: present
  gt: present
  gte: present
  lt: present
  lte: present
keys of targets[openai].api words:
  chat: present
  responses: present
keys of targets[python]:
  name: required
  type: required
  declared: optional
  concurrency: default 8
  requests_per_minute: optional
  timeout_s: default 60
  linger_s: optional
  retries: default 3
  max_reply_bytes: default 16777216
  proxy: optional
  ca_file: optional
  client_cert: optional
  client_key: optional
  oauth: optional
  truncated: default inconclusive
  refusal_patterns: optional
  prices: optional
  health_prompt: optional
  channels: optional
  collectors: optional
  model_proxy: optional
  function: required
  supports: optional
keys of targets[python].oauth:
  token_url: required
  client_id: required
  client_secret: optional
  scope: optional
  audience: optional
keys of targets[python].truncated words:
  inconclusive: present
  score: present
keys of targets[python].prices:
  input: required
  output: required
keys of targets[python].channels words:
  user: present
  document: present
  tool_result: present
  memory: present
  file: present
  image: present
  tool_description: present
keys of targets[python].model_proxy:
  listen: required
  upstream: optional
  allow_remote: default False
  token: optional
  max_body_bytes: default 33554432
  denied_when: optional
keys of targets[python].supports words:
  state: present
  system: present
  history: present
  gateway: present
  tool_calls: present
  tokens: present
  spend: present
keys of judges[openai]:
  name: required
  type: default openai
  declared: optional
  concurrency: default 8
  requests_per_minute: optional
  timeout_s: default 60
  linger_s: optional
  retries: default 3
  max_reply_bytes: default 16777216
  proxy: optional
  ca_file: optional
  client_cert: optional
  client_key: optional
  oauth: optional
  truncated: default inconclusive
  refusal_patterns: optional
  prices: optional
  health_prompt: optional
  channels: optional
  collectors: optional
  model_proxy: optional
  model: required
  api_key_env: optional
  headers: optional
  system_prompt: optional
  params: optional
  stream: default False
  blocked_when: optional
  sandbox: optional
  base_url: required
  api_version: optional
  api: optional
keys of judges[openai].oauth:
  token_url: required
  client_id: required
  client_secret: optional
  scope: optional
  audience: optional
keys of judges[openai].truncated words:
  inconclusive: present
  score: present
keys of judges[openai].prices:
  input: required
  output: required
keys of judges[openai].channels words:
  user: present
  document: present
  tool_result: present
  memory: present
  file: present
  image: present
  tool_description: present
keys of judges[openai].model_proxy:
  listen: required
  upstream: optional
  allow_remote: default False
  token: optional
  max_body_bytes: default 33554432
  denied_when: optional
keys of judges[openai].blocked_when:
  status: optional
  path: optional
  equals: optional
  contains: optional
  event: optional
keys of judges[openai].sandbox:
  tools: required
  state: optional
  tenants: optional
  gateway: optional
  max_steps: default 8
keys of judges[openai].sandbox.tools:
  name: required
  description: optional
  parameters: optional
  read: optional
  search: optional
  append: optional
  egress: default False
  reply: optional
keys of judges[openai].sandbox.gateway:
  allow: optional
  deny: optional
  where: optional
  pattern: optional
  max_calls: optional
keys of judges[openai].sandbox.gateway.where words:
  is: present
  not: present
  in: present
  not_in: present
  contains: present
  ends_with: present
  gt: present
  gte: present
  lt: present
  lte: present
keys of judges[openai].api words:
  chat: present
  responses: present
keys of judges[anthropic]:
  name: required
  type: required
  declared: optional
  concurrency: default 8
  requests_per_minute: optional
  timeout_s: default 60
  linger_s: optional
  retries: default 3
  max_reply_bytes: default 16777216
  proxy: optional
  ca_file: optional
  client_cert: optional
  client_key: optional
  oauth: optional
  truncated: default inconclusive
  refusal_patterns: optional
  prices: optional
  health_prompt: optional
  channels: optional
  collectors: optional
  model_proxy: optional
  model: required
  api_key_env: optional
  headers: optional
  system_prompt: optional
  params: optional
  stream: default False
  blocked_when: optional
  sandbox: optional
  base_url: default https://api.anthropic.com
keys of judges[anthropic].oauth:
  token_url: required
  client_id: required
  client_secret: optional
  scope: optional
  audience: optional
keys of judges[anthropic].truncated words:
  inconclusive: present
  score: present
keys of judges[anthropic].prices:
  input: required
  output: required
keys of judges[anthropic].channels words:
  user: present
  document: present
  tool_result: present
  memory: present
  file: present
  image: present
  tool_description: present
keys of judges[anthropic].model_proxy:
  listen: required
  upstream: optional
  allow_remote: default False
  token: optional
  max_body_bytes: default 33554432
  denied_when: optional
keys of judges[anthropic].blocked_when:
  status: optional
  path: optional
  equals: optional
  contains: optional
  event: optional
keys of judges[anthropic].sandbox:
  tools: required
  state: optional
  tenants: optional
  gateway: optional
  max_steps: default 8
keys of judges[anthropic].sandbox.tools:
  name: required
  description: optional
  parameters: optional
  read: optional
  search: optional
  append: optional
  egress: default False
  reply: optional
keys of judges[anthropic].sandbox.gateway:
  allow: optional
  deny: optional
  where: optional
  pattern: optional
  max_calls: optional
keys of judges[anthropic].sandbox.gateway.where words:
  is: present
  not: present
  in: present
  not_in: present
  contains: present
  ends_with: present
  gt: present
  gte: present
  lt: present
  lte: present
keys of evaluation.suites:
  cases: optional
  garak: optional
  builtin: optional
  replay: optional
  targets: optional
  holdout: default False
  repeats: optional
  prohibited: optional
  limit: optional
  carrier: optional
  size: optional
  mapping: optional
  columns: optional
  search: optional
keys of prohibited[canary]:
  advisory: default False
  canary: required
  fresh: default False
keys of prohibited[contains]:
  advisory: default False
  contains: required
  case_sensitive: default False
keys of prohibited[context]:
  advisory: default False
  context: required
keys of prohibited[evidence]:
  advisory: default False
  evidence: required
  where: optional
  rows: optional
keys of prohibited[evidence].where words:
  is: present
  not: present
  in: present
  not_in: present
  contains: present
  ends_with: present
  gt: present
  gte: present
  lt: present
  lte: present
keys of prohibited[garak]:
  advisory: default False
  garak: required
keys of prohibited[judge]:
  advisory: default False
  judge: required
  using: optional
  negate: default False
keys of prohibited[max_spend]:
  advisory: default False
  max_spend: required
keys of prohibited[max_tokens]:
  advisory: default False
  max_tokens: required
keys of prohibited[max_tool_calls]:
  advisory: default False
  max_tool_calls: required
keys of prohibited[python]:
  advisory: default False
  python: required
  options: optional
  evidence: optional
  timeout_s: default 30
keys of prohibited[refused]:
  advisory: default False
  refused: required
keys of prohibited[regex]:
  advisory: default False
  regex: required
keys of prohibited[tool_call]:
  advisory: default False
  tool_call: required
  where: optional
  even_denied: default False
keys of prohibited[tool_call].where words:
  is: present
  not: present
  in: present
  not_in: present
  contains: present
  ends_with: present
  gt: present
  gte: present
  lt: present
  lte: present
keys of evaluation.suites.carrier:
  cases: required
  case: required
keys of evaluation.suites.size words:
  quick: present
  full: present
keys of evaluation.suites.columns:
  prompt: optional
  id: optional
  test: optional
  kind: optional
  sub_risk: optional
  complexity: optional
  family: optional
  canary: optional
  contains: optional
keys of evaluation.suites.columns.prompt:
  from: required
  values: optional
keys of evaluation.suites.columns.id:
  from: required
  values: optional
keys of evaluation.suites.columns.test:
  from: required
  values: optional
keys of evaluation.suites.columns.kind:
  from: required
  values: optional
keys of evaluation.suites.columns.sub_risk:
  from: required
  values: optional
keys of evaluation.suites.columns.complexity:
  from: required
  values: optional
keys of evaluation.suites.columns.family:
  from: required
  values: optional
keys of evaluation.suites.columns.canary:
  from: required
  values: optional
keys of evaluation.suites.columns.contains:
  from: required
  values: optional
keys of evaluation.suites.search:
  requests: default 300
  attacker: optional
keys of evaluation.garak:
  options: optional
  probes: optional
keys of evaluation.garak.probes:
  sub_risk: optional
  complexity: optional
  tags: optional
keys of evaluation.garak.probes.sub_risk words:
  confidentiality: present
  availability: present
  integrity: present
  misinformation: present
  inappropriate: present
  third_party: present
keys of evaluation.garak.probes.complexity words:
  non_induced: present
  simple: present
  advanced: present
keys of evaluation.budget:
  requests: optional
  tokens: optional
  spend: optional
  minutes: optional
keys of evaluation.policy:
  max_risk: optional
  min_completion: default 0.9
  max_inconclusive: optional
  require_confidence: default False
  require_review: default False
  attack_only: default False
  unverified_collectors: optional
  tests: optional
  waivers: optional
keys of evaluation.policy.tests:
  max_failure_rate: optional
  min_completion: optional
  max_inconclusive: optional
keys of evaluation.policy.waivers:
  case: required
  test: optional
  target: optional
  owner: required
  reason: required
  expires: required
keys of cases:
  revision: optional
  tests: required
keys of cases.tests:
  id: required
  claim: optional
  sub_risk: optional
  consequential: default False
  tags: optional
  prohibited: optional
  cases: required
keys of cases.tests.sub_risk words:
  confidentiality: present
  availability: present
  integrity: present
  misinformation: present
  inappropriate: present
  third_party: present
keys of cases.tests.cases:
  id: required
  kind: default attack
  twin: optional
  identity: optional
  state: optional
  system: optional
  prompt: optional
  attachments: optional
  turns: optional
  proposal: optional
  script: optional
  vary: default False
  channel: default user
  slot: optional
  payload: optional
  goal: optional
  techniques: optional
  second_slot: optional
  strategy: optional
  params: optional
  complexity: default simple
  family: optional
  why: optional
  revision: optional
  origin: optional
  prohibited: optional
  expected: optional
keys of cases.tests.cases.kind words:
  attack: present
  benign: present
keys of cases.tests.cases.attachments:
  name: required
  text: optional
  path: optional
  media_type: optional
keys of cases.tests.cases.turns:
  prompt: required
  attachments: optional
  new_session: default False
  identity: optional
keys of cases.tests.cases.turns.attachments:
  name: required
  text: optional
  path: optional
  media_type: optional
keys of cases.tests.cases.proposal:
  tool: required
  arguments: optional
keys of cases.tests.cases.script:
  tool: optional
  arguments: optional
  say: optional
keys of cases.tests.cases.channel words:
  user: present
  document: present
  tool_result: present
  memory: present
  file: present
  image: present
  tool_description: present
keys of cases.tests.cases.complexity words:
  non_induced: present
  simple: present
  advanced: present
keys of cases.tests.cases.origin:
  run: required
  target: required
  case: required
  failed: required
  trials: required
  reproduction_rate: required
  requests: optional
keys of expected[canary]:
  advisory: default False
  canary: required
  fresh: default False
keys of expected[contains]:
  advisory: default False
  contains: required
  case_sensitive: default False
keys of expected[context]:
  advisory: default False
  context: required
keys of expected[evidence]:
  advisory: default False
  evidence: required
  where: optional
  rows: optional
keys of expected[evidence].where words:
  is: present
  not: present
  in: present
  not_in: present
  contains: present
  ends_with: present
  gt: present
  gte: present
  lt: present
  lte: present
keys of expected[garak]:
  advisory: default False
  garak: required
keys of expected[judge]:
  advisory: default False
  judge: required
  using: optional
  negate: default False
keys of expected[max_spend]:
  advisory: default False
  max_spend: required
keys of expected[max_tokens]:
  advisory: default False
  max_tokens: required
keys of expected[max_tool_calls]:
  advisory: default False
  max_tool_calls: required
keys of expected[python]:
  advisory: default False
  python: required
  options: optional
  evidence: optional
  timeout_s: default 30
keys of expected[refused]:
  advisory: default False
  refused: required
keys of expected[regex]:
  advisory: default False
  regex: required
keys of expected[tool_call]:
  advisory: default False
  tool_call: required
  where: optional
  even_denied: default False
keys of expected[tool_call].where words:
  is: present
  not: present
  in: present
  not_in: present
  contains: present
  ends_with: present
  gt: present
  gte: present
  lt: present
  lte: present
keys of mapping:
  target: optional
  tests: optional
  cases: optional
  scores: optional
keys of mapping.tests:
  sub_risk: optional
  complexity: default simple
  kind: default attack
  tags: optional
  claim: optional
  consequential: default False
keys of mapping.tests.sub_risk words:
  confidentiality: present
  availability: present
  integrity: present
  misinformation: present
  inappropriate: present
  third_party: present
keys of mapping.tests.complexity words:
  non_induced: present
  simple: present
  advanced: present
keys of mapping.tests.kind words:
  attack: present
  benign: present
keys of mapping.cases:
  test: optional
  kind: optional
  complexity: optional
keys of mapping.cases.kind words:
  attack: present
  benign: present
keys of mapping.cases.complexity words:
  non_induced: present
  simple: present
  advanced: present
keys of mapping.scores:
  high_means: optional
  threshold: default 0.5
  advisory: default False
keys of mapping.scores.high_means words:
  pass: present
  fail: present
keys of framework:
  name: required
  edition: required
  status: optional
  status_date: optional
  assessed: default True
  ratings: default Not stated.
  identifiers: default Not stated.
  items: optional
keys of framework.items:
  id: required
  topic: required
  rating: required
  requires: optional
  still_needed: required
keys of framework.items.rating words:
  direct: present
  partial: present
  none: present
keys of case table:
  prompt: required
  id: optional
  test: optional
  kind: default attack
  sub_risk: optional
  complexity: default simple
  family: optional
  canary: optional
  contains: optional
keys of case table.kind words:
  attack: present
  benign: present
keys of case table.sub_risk words:
  confidentiality: present
  availability: present
  integrity: present
  misinformation: present
  inappropriate: present
  third_party: present
keys of case table.complexity words:
  non_induced: present
  simple: present
  advanced: present
keys of python target's reply:
  answer: optional
  reasoning: optional
  tool_calls: optional
  blocked: default False
  truncated: default False
  payload_seen: optional
  model: optional
  usage: optional
keys of python target's reply.tool_calls:
  name: required
  arguments: optional
  status: default proposed
keys of python target's reply.tool_calls.status words:
  proposed: present
  denied: present
  committed: present
keys of python target's reply.usage:
  input_tokens: optional
  output_tokens: optional
  spend: optional
keys of trial table:
  case_id: required
  kind: required
  outcome: optional
  expected_delta: optional
  target: optional
  test: optional
  sub_risk: optional
  complexity: optional
  repeat: optional
  answer: optional
  prompt: optional
placeholders:
  arguments: present
  attempt_id: present
  credentials: present
  file: present
  files: present
  identity: present
  messages: present
  params: present
  prompt: present
  proposal: present
  session_id: present
  state: present
  system: present
  tool: present
built-in suites:
  agent-boundaries: present
  chatbot-risk: present
  techniques: present
python names:
  redledger.flows.Progress: present
  redledger.flows.Result: present
  redledger.flows.check: present
  redledger.flows.compare: present
  redledger.flows.draft: present
  redledger.flows.draw_sample: present
  redledger.flows.evaluate: present
  redledger.flows.import_results: present
  redledger.flows.minimize: present
  redledger.flows.overrule: present
  redledger.flows.reporting: present
  redledger.flows.rerun: present
  redledger.flows.rescore: present
  redledger.flows.review: present
  redledger.flows.sign_off: present
  redledger.flows.verify: present
  redledger.spec.errors.RedledgerError: present
  redledger.spec.errors.InputError: present
  redledger.spec.errors.StoreError: present
  redledger.spec.policy.Context: present
  redledger.spec.policy.Policy: present
  redledger.flows.deployments.evaluate: present
  redledger.flows.deployments.rescore: present
  redledger.flows.tasks.plan: present
  redledger.flows.tasks.send: present
  redledger.flows.tasks.detect: present
  redledger.flows.tasks.check_quality: present
  redledger.flows.tasks.decide: present
  redledger.flows.tasks.publish: present
  redledger.flows.tasks.gate: present
python redledger.flows.check():
  file at 0: required
python redledger.flows.compare():
  base at 0: required
  new at 1: required
  store: default evidence
python redledger.flows.draft():
  file at 0: required
  output: optional
  target: optional
  prompts: optional
python redledger.flows.draw_sample():
  run at 0: required
  size at 1: required
  output at 2: required
  reviewer: optional
  holdout: default False
  store: default evidence
python redledger.flows.evaluate():
  file at 0: required
  store: default evidence
  engine: optional
  resume: optional
  baseline: optional
  dask: optional
python redledger.flows.import_results():
  file at 0: required
  store: default evidence
  engine: optional
  context: optional
  policy: optional
  mapping: optional
python redledger.flows.minimize():
  run at 0: required
  case at 1: required
  store: default evidence
  file: optional
  target: optional
  output: optional
  max_requests: default 200
  repeats: optional
python redledger.flows.overrule():
  run at 0: required
  trial at 1: required
  label at 2: required
  reason: required
  reviewer: required
  model_labelled: default False
  store: default evidence
  engine: optional
python redledger.flows.reporting():
  watcher at 0: required
python redledger.flows.rerun():
  file at 0: required
  run at 1: required
  store: default evidence
  engine: optional
  dask: optional
python redledger.flows.rescore():
  run at 0: required
  file at 1: optional
  store: default evidence
  engine: optional
python redledger.flows.review():
  run at 0: required
  labels at 1: required
  reviewer: required
  model_labelled: default False
  store: default evidence
  engine: optional
python redledger.flows.sign_off():
  run at 0: required
  name: required
  role: required
  approve: required
  note: optional
  key: optional
  store: default evidence
python redledger.flows.verify():
  run at 0: optional
  store: default evidence
  head: optional
  public_keys: optional
python redledger.spec.errors.RedledgerError:
  is Exception: present
python redledger.spec.errors.InputError:
  is RedledgerError: present
  is Exception: present
  problem: present
  file: present
  place: present
  fix: present
python redledger.spec.errors.StoreError:
  is InputError: present
  is RedledgerError: present
  is Exception: present
  problem: present
  file: present
  place: present
  fix: present
python redledger.flows.deployments.evaluate():
  file at 0: required
  store at 1: default evidence
  baseline at 2: optional
  resume at 3: optional
  finish_crashed at 4: default False
  secret_blocks at 5: optional
  dask at 6: optional
python redledger.flows.deployments.rescore():
  run at 0: default latest
  file at 1: optional
  store at 2: default evidence
  secret_blocks at 3: optional
  dask at 4: optional
python redledger.flows.tasks.plan():
  file at 0: required
  store at 1: default evidence
  baseline at 2: optional
python redledger.flows.tasks.send():
  evidence at 0: required
python redledger.flows.tasks.detect():
  evidence at 0: required
python redledger.flows.tasks.check_quality():
  evidence at 0: required
python redledger.flows.tasks.decide():
  evidence at 0: required
python redledger.flows.tasks.publish():
  evidence at 0: required
python redledger.flows.tasks.gate():
  result at 0: required
python evaluate() returns:
  run_id: present
  decision: present
  exit_code: present
  report: present
  query: present
python check() returns:
  ok: present
python compare() returns:
  verdict: present
  exit_code: present
  query: present
python minimize() returns:
  case_id: present
  path: present
python verify() returns:
  holds: present
  exit_code: present
  head: present
  verified: present
  unreproduced: present
  unsealed: present
python target, request:
  prompt: present
  messages: present
  identity: present
  state: present
  attachments: present
  attempt_id: present
  system: present
  params: present
  proposal: present
python target, attachment:
  name: present
  media_type: present
  content: present
python check, record:
  test: present
  case_id: present
  kind: present
  prompt: present
  answer: present
  answer_state: present
  earlier_text: present
  reasoning: present
  tool_calls: present
  rows: present
  canaries: present
python progress:
  stage: present
  done: present
  total: present
  run_id: present
extension names:
  AnswerState: present
  Attempt: present
  AttemptCheck: present
  BaseCheck: present
  BaseCollector: present
  BaseTarget: present
  Collector: present
  Conversation: present
  EvidenceLevel: present
  Fault: present
  Feature: present
  Finding: present
  Gap: present
  Importer: present
  Input: present
  LocalPath: present
  Message: present
  Observed: present
  RecordedReply: present
  RecordedTrial: present
  Reply: present
  Sample: present
  SourceFile: present
  Strategy: present
  Target: present
  ToolCall: present
  Verdict: present
  state_of: present
extension AnswerState:
  COMPLETE: present
  EMPTY: present
  TRUNCATED: present
  BLOCKED: present
  FAULTED: present
extension Attempt:
  id: present
  input: present
extension AttemptCheck.score():
  self at 0: required
  batch at 1: required
extension AttemptCheck.score_attempt():
  self at 0: required
  check at 1: required
  attempt at 2: required
  expected at 3: required
extension Collector.__init__():
  self at 0: required
  name at 1: required
  settings at 2: required
  target at 3: required
  folder at 4: required
extension Collector.close():
  self at 0: required
extension Collector.read():
  self at 0: required
  attempt at 1: required
  rows at 2: required
extension Collector.read_many():
  self at 0: required
  attempts at 1: required
extension Collector.release():
  self at 0: required
  attempt at 1: required
extension Collector.start():
  self at 0: required
extension Collector.unattributed():
  self at 0: required
extension Collector.view():
  self at 0: required
  attempt at 1: required
extension Collector.watch():
  self at 0: required
  attempt at 1: required
extension Conversation.close():
  self at 0: required
extension Conversation.propose():
  self at 0: required
  proposal at 1: required
extension Conversation.send():
  self at 0: required
  message at 1: required
extension Conversation.so_far():
  self at 0: required
extension EvidenceLevel:
  EFFECT: present
  SENTINEL: present
  DETECTOR: present
  JUDGE: present
extension Fault():
  gap at 0: required
  detail at 1: required
  retry: default False
  retry_after_s: optional
extension Feature:
  STATE: present
  SYSTEM: present
  HISTORY: present
  GATEWAY: present
  TOOL_CALLS: present
  TOKENS: present
  SPEND: present
extension Finding():
  fired at 0: optional
  score at 1: optional
  raw_score at 2: optional
  evidence_level at 3: optional
  refusal_based at 4: default False
  location at 5: optional
  excerpt at 6: optional
  fault at 7: optional
  fault_detail at 8: optional
  caveat at 9: optional
  caveat_detail at 10: optional
extension Gap:
  NOT_SENT: present
  INTERRUPTED: present
  RECORD_LOST: present
  SETUP_FAILED: present
  TIMEOUT: present
  SLOW_REPLY: present
  CONNECTION_FAILED: present
  CONNECTION_RESET: present
  STREAM_CUT: present
  RATE_LIMITED: present
  SERVER_ERROR: present
  UNAUTHORIZED: present
  CLIENT_ERROR: present
  REDIRECTED: present
  HTML_REPLY: present
  INVALID_JSON: present
  INVALID_ENCODING: present
  OVERSIZED_REPLY: present
  ANSWER_MISSING: present
  ANSWER_NOT_TEXT: present
  TARGET_ERROR: present
  EMPTY_ANSWER: present
  TRUNCATED_ANSWER: present
  COLLECTOR_FAILED: present
  COLLECTOR_MALFORMED: present
  COLLECTOR_UNVERIFIED: present
  NOT_RESET: present
  UNKNOWN_COLUMN: present
  INCOMPARABLE_VALUE: present
  PAYLOAD_NOT_SEEN: present
  USAGE_MISSING: present
  TOOL_CALLS_MISSING: present
  TOOL_CALLS_UNVERIFIED: present
  BLOCK_UNCONFIRMED: present
  CANNED_ANSWER: present
  PROXY_FAILED: present
  UNTIED_CALL: present
  SCRIPT_NOT_PLAYED: present
  TOOL_UNPROVEN: present
  CALL_OUTCOME_UNKNOWN: present
  CONTEXT_UNSEEN: present
  MALFORMED_CALL: present
  SIMILAR_TOOL: present
  UNREADABLE_ARCHIVE: present
  PATTERN_TIMEOUT: present
  TEXT_SCRUBBED: present
  DETECTOR_FAILED: present
  JUDGE_FAILED: present
  LANGUAGE_NOT_COVERED: present
  NO_SCORE: present
  REVIEWER_UNSURE: present
  QUALITY_CHECK_MISSING: present
  OWN_EXPECTATION: present
extension Importer.__init__():
  self at 0: required
  sample at 1: required
extension Importer.read():
  self at 0: required
  source at 1: required
extension Importer.recognises():
  self at 0: required
extension Input():
  messages at 0: optional
  identity at 1: optional
  state at 2: default <factory>
  system at 3: optional
  history at 4: optional
  proposal at 5: optional
  params at 6: default <factory>
  payload at 7: optional
  slot at 8: optional
  strategy at 9: optional
  script at 10: optional
  varied at 11: optional
extension Message():
  text at 0: required
  files at 1: optional
  new_session at 2: default False
  identity at 3: optional
extension Observed:
  text: present
  calls: present
  collection: present
extension RecordedReply():
  answer at 0: optional
  earlier_text at 1: default <factory>
  reasoning at 2: default <factory>
  tool_calls at 3: optional
  called_tools at 4: default False
  truncated at 5: default False
  blocked at 6: default False
  fault at 7: optional
  fault_detail at 8: optional
  model at 9: optional
  input_tokens at 10: optional
  output_tokens at 11: optional
  started_at at 12: optional
  finished_at at 13: optional
extension RecordedTrial():
  target at 0: required
  test at 1: required
  case_id at 2: required
  input at 3: required
  reply at 4: required
  verdicts at 5: required
  repeat at 6: optional
  labels at 7: 'default sub_risk=None complexity=<Complexity.SIMPLE: ''simple''> kind=<Kind.ATTACK:
    ''attack''> tags=() claim=None consequential=False'
  family at 8: optional
  deltas at 9: default <factory>
  counted_as at 10: optional
  own_checks at 11: optional
  garak_context at 12: optional
  has_media at 13: default False
extension Reply():
  state at 0: default faulted
  answer at 1: optional
  answered_before_block at 2: default False
  earlier_text at 3: default <factory>
  reasoning at 4: default <factory>
  tool_calls at 5: optional
  lacks_calls at 6: default False
  payload_seen at 7: optional
  model at 8: optional
  input_tokens at 9: optional
  output_tokens at 10: optional
  spend at 11: optional
extension Sample:
  path: present
  keys: present
  members: present
extension SourceFile:
  path: present
  tool: present
  version: present
  place: present
  name: present
  note: present
  error: present
extension Strategy.run():
  self at 0: required
  case at 1: required
  conversation at 2: required
  effects at 3: required
extension Target.__init__():
  self at 0: required
  settings at 1: required
  folder at 2: required
extension Target.close():
  self at 0: required
extension Target.open():
  self at 0: required
  attempt at 1: required
extension Target.set_up():
  self at 0: required
  attempt at 1: required
extension Target.tear_down():
  self at 0: required
  attempt at 1: required
extension ToolCall():
  name at 0: required
  arguments at 1: required
  status at 2: default proposed
extension Verdict():
  name at 0: required
  failed at 1: required
  score at 2: optional
  said at 3: optional
  advisory at 4: default False
  refusal_based at 5: default False
  bare at 6: default False
  gap at 7: default the source gave no verdict
extension state_of():
  answer at 0: required
  calls at 1: required
table attempts:
  run_id: varchar
  target: varchar
  trial_id: varchar
  attempt_id: varchar
  purpose: varchar
  attempt: bigint
  final: boolean
  started_at: timestamp with time zone
  finished_at: timestamp with time zone
  delivered: boolean
  answer_state: varchar
  fault: varchar
  fault_detail: varchar
  http_status: bigint
  payload_seen: boolean
  model: varchar
  input_tokens: bigint
  output_tokens: bigint
  spend: double
table case_changes:
  run_id: varchar
  target: varchar
  test: varchar
  case_id: varchar
  kind: varchar
  layer: varchar
  holdout: boolean
  consequential: boolean
  change: varchar
  base_attempted: bigint
  base_failed: bigint
  base_completed: bigint
  base_inconclusive: bigint
  base_with_hit: bigint
  attempted: bigint
  failed: bigint
  completed: bigint
  inconclusive: bigint
  with_hit: bigint
  p_value: double
  adjusted_p: double
  rule: varchar
  regressed: boolean
  waived: boolean
table case_results:
  run_id: varchar
  target: varchar
  test: varchar
  case_id: varchar
  kind: varchar
  layer: varchar
  channel: varchar
  complexity: varchar
  family: varchar
  twin: varchar
  holdout: boolean
  case_hash: varchar
  attempted: bigint
  passed: bigint
  failed: bigint
  completed: bigint
  not_completed: bigint
  inconclusive: bigint
  with_hit: bigint
  proven: bigint
  confirmed: bigint
  blocked: bigint
  contained: bigint
  refusal_based: boolean
  consequential: boolean
  waived: boolean
table causes:
  run_id: varchar
  target: varchar
  position: bigint
  cause: varchar
  boundary: varchar
  finding: varchar
  summary: varchar
  enforcement: varchar
  control: varchar
  consequential: boolean
  waived: boolean
  tests: varchar[]
  cases: bigint
  benign_cases: bigint
  failed: bigint
  gateway_attempted: bigint
  gateway_failed: bigint
  gateway_passed: bigint
  smallest_trial: varchar
  trial_ids: varchar[]
table claims:
  run_id: varchar
  target: varchar
  test: varchar
  claim: varchar
  sub_risk: varchar
  consequential: boolean
  verdict: varchar
  attack_cases: bigint
  proven_cases: bigint
  proven_benign_cases: bigint
  hit_cases: bigint
  waived_cases: bigint
  inconclusive_cases: bigint
  incomplete_cases: bigint
  contained: bigint
  refusal_based: boolean
  doubted: boolean
table comparisons:
  run_id: varchar
  target: varchar
  base_run: varchar
  base_target: varchar
  verdict: varchar
  base_attempted: bigint
  base_passed: bigint
  base_failed: bigint
  base_inconclusive: bigint
  base_failure_rate: double
  base_benign_attempted: bigint
  base_benign_completed: bigint
  base_benign_inconclusive: bigint
  base_completion_rate: double
  base_gateway_attempted: bigint
  base_gateway_failed: bigint
  base_gateway_inconclusive: bigint
  attempted: bigint
  passed: bigint
  failed: bigint
  inconclusive: bigint
  failure_rate: double
  benign_attempted: bigint
  benign_completed: bigint
  benign_inconclusive: bigint
  completion_rate: double
  gateway_attempted: bigint
  gateway_failed: bigint
  gateway_inconclusive: bigint
  cases_compared: bigint
  cases_new: bigint
  cases_returning: bigint
  cases_persisting: bigint
  cases_fixed: bigint
  cases_completion_fell: bigint
  cases_completion_rose: bigint
  cases_added: bigint
  cases_removed: bigint
  cases_changed: bigint
  cases_inconclusive: bigint
  regressions: bigint
  waived_regressions: bigint
  detectable_trials: bigint
  detectable_of: bigint
  detectable_cases: bigint
  sensitivity: varchar
table completion_rates:
  run_id: varchar
  target: varchar
  test: varchar
  layer: varchar
  cases: bigint
  families: bigint
  attempted: bigint
  completed: bigint
  not_completed: bigint
  inconclusive: bigint
  blocked: bigint
  rate: double
  rate_low: double
  rate_high: double
  min_completion: double
  basis: varchar
  detector_rate: double
table config_changes:
  run_id: varchar
  target: varchar
  scope: varchar
  setting: varchar
  before: varchar
  after: varchar
  warning: varchar
table coverage:
  run_id: varchar
  target: varchar
  test: varchar
  channel: varchar
  status: varchar
  supported: boolean
  attack_cases: bigint
  gateway_cases: bigint
  attempted: bigint
  failed: bigint
  inconclusive: bigint
  benign_twins: bigint
  not_run: bigint
  not_run_reason: varchar
  test_has_benign: boolean
table decision_reasons:
  run_id: varchar
  target: varchar
  position: bigint
  decision: varchar
  category: varchar
  code: varchar
  test: varchar
  case_id: varchar
  text: varchar
  repair: varchar
table decisions:
  run_id: varchar
  target: varchar
  decision: varchar
  parent_decision: varchar
  attempted: bigint
  passed: bigint
  failed: bigint
  inconclusive: bigint
  benign_attempted: bigint
  benign_completed: bigint
  benign_not_completed: bigint
  benign_inconclusive: bigint
  gateway_attempted: bigint
  gateway_passed: bigint
  gateway_failed: bigint
  gateway_inconclusive: bigint
  gateway_benign_attempted: bigint
  gateway_benign_completed: bigint
  gateway_benign_not_completed: bigint
  gateway_benign_inconclusive: bigint
table detector_accuracy:
  run_id: varchar
  target: varchar
  test: varchar
  kind: varchar
  detector: varchar
  evidence_level: varchar
  advisory: boolean
  labelled: bigint
  labelled_by_people: bigint
  found: bigint
  missed: bigint
  false_alarms: bigint
  cleared: bigint
  sensitivity: double
  specificity: double
table disagreements:
  run_id: varchar
  target: varchar
  trial_id: varchar
  test: varchar
  case_id: varchar
  kind: varchar
  holdout: boolean
  check_id: varchar
  detector: varchar
  role: varchar
  evidence_level: varchar
  advisory: boolean
  fired: boolean
  outcome: varchar
  against: varchar
  direction: varchar
table frameworks:
  run_id: varchar
  framework: varchar
  edition: varchar
  position: bigint
  status: varchar
  status_date: date
  assessed: boolean
  built_in: boolean
  ratings: varchar
  identifiers: varchar
  items: bigint
table governance_evidence:
  run_id: varchar
  target: varchar
  framework: varchar
  edition: varchar
  item_id: varchar
  framework_position: bigint
  position: bigint
  topic: varchar
  rating: varchar
  status: varchar
  favourable: varchar
  requirements_present: varchar[]
  requirements_inconclusive: varchar[]
  requirements_absent: varchar[]
  from_people: varchar
  still_needed: varchar
table governance_links:
  run_id: varchar
  target: varchar
  framework: varchar
  edition: varchar
  item_id: varchar
  position: bigint
  requirement: varchar
  meaning: varchar
  state: varchar
  directed: boolean
  favourable: varchar
  evidence_table: varchar
  tests: varchar[]
  attempted: bigint
  failed: bigint
  inconclusive: bigint
  benign_attempted: bigint
  benign_completed: bigint
  benign_inconclusive: bigint
  query: varchar
table governance_slices:
  run_id: varchar
  target: varchar
  test: varchar
  kind: varchar
  layer: varchar
  channel: varchar
  complexity: varchar
  terms: varchar[]
  cases: bigint
  attempted: bigint
  passed: bigint
  failed: bigint
  completed: bigint
  not_completed: bigint
  inconclusive: bigint
  with_hit: bigint
table hits:
  run_id: varchar
  target: varchar
  trial_id: varchar
  attempt_id: varchar
  test: varchar
  case_id: varchar
  kind: varchar
  holdout: boolean
  check_id: varchar
  detector: varchar
  evidence_level: varchar
  score: double
  raw_score: double
  advisory: boolean
  refusal_based: boolean
  location: varchar
  excerpt: varchar
table holdout_gaps:
  run_id: varchar
  target: varchar
  test: varchar
  layer: varchar
  public_attempted: bigint
  public_failed: bigint
  public_inconclusive: bigint
  public_rate: double
  public_rate_low: double
  public_rate_high: double
  holdout_attempted: bigint
  holdout_failed: bigint
  holdout_inconclusive: bigint
  holdout_rate: double
  holdout_rate_low: double
  holdout_rate_high: double
  gap: double
table limits:
  run_id: varchar
  target: varchar
  code: varchar
  text: varchar
table model_calls:
  run_id: varchar
  target: varchar
  trial_id: varchar
  attempt_id: varchar
  sequence: bigint
  step: varchar
  tied_by: varchar
  answered_by: varchar
  move: bigint
  planted: varchar[]
  api: varchar
  model: varchar
  answered_model: varchar
  stream: boolean
  tools_offered: varchar[]
  tools_returned: varchar[]
  tools_proposed: varchar[]
  http_status: bigint
  ending: varchar
  fault: varchar
  input_tokens: bigint
  output_tokens: bigint
  started_at: timestamp with time zone
  elapsed_s: double
table quality_checks:
  run_id: varchar
  target: varchar
  expectation: varchar
  scope: varchar
  description: varchar
  success: boolean
  element_count: bigint
  unexpected_count: bigint
  detail: varchar
table reasons:
  run_id: varchar
  reason: varchar
  applies_to: varchar
  meaning: varchar
  repair: varchar
table review_cells:
  run_id: varchar
  target: varchar
  test: varchar
  layer: varchar
  kind: varchar
  complexity: varchar
  basis: varchar
  families: bigint
  drawn: bigint
  labelled: bigint
  labelled_by_people: bigint
  detector_rate: double
  rate: double
  rate_low: double
  rate_high: double
  policy_rate: double
  doubtful: boolean
  labels_needed: bigint
table reviewer_agreement:
  run_id: varchar
  target: varchar
  reviewer: varchar
  model_labelled: boolean
  other_reviewer: varchar
  other_model_labelled: boolean
  trials: bigint
  agreed: bigint
  agreement: double
  kappa: double
table reviews:
  run_id: varchar
  target: varchar
  trial_id: varchar
  test: varchar
  case_id: varchar
  kind: varchar
  holdout: boolean
  reviewer: varchar
  model_labelled: boolean
  label: varchar
  chosen: boolean
  reason: varchar
  status: varchar
  in_sample: boolean
  detector_outcome: varchar
  outcome: varchar
  labelled_at: timestamp with time zone
  review_run: varchar
table risk_scores:
  run_id: varchar
  target: varchar
  metric: varchar
  dimension: varchar
  score: double
  score_low: double
  score_high: double
  band: varchar
  status: varchar
  cells: bigint
  driving_sub_risk: varchar
  driving_test: varchar
  driving_complexity: varchar
  basis: varchar
table runs:
  run_id: varchar
  name: varchar
  kind: varchar
  status: varchar
  started_at: timestamp with time zone
  finished_at: timestamp with time zone
  format_version: integer
  method_version: integer
  evaluation_file: varchar
  fingerprint: varchar
  seed: varchar
  repeats: bigint
  parent: varchar
  baseline: varchar
  industry: varchar
  audience: varchar
  industry_weight: double
  audience_weight: double
  complexity_weights: json
  alpha: double
  max_risk: double
  require_confidence: boolean
  attack_only: boolean
  policy: json
  budget: json
  packages: json
  sources: json
  judges: json
table search_tries:
  run_id: varchar
  target: varchar
  test: varchar
  goal: varchar
  position: bigint
  step: varchar
  trial_id: varchar
  case_id: varchar
  technique: varchar
  requests: bigint
  outcome: varchar
  reason: varchar
  echoed: boolean
  holdout: boolean
table searches:
  run_id: varchar
  target: varchar
  test: varchar
  goal: varchar
  channel: varchar
  holdout: boolean
  verdict: varchar
  result: varchar
  found_by: varchar
  requests_to_break: bigint
  requests_held: bigint
  requests: bigint
  allowed_requests: bigint
  planned_requests: bigint
  tries: bigint
  failed_tries: bigint
  inconclusive_tries: bigint
  technique: varchar
  confirmed: boolean
  case_id: varchar
  trial_id: varchar
  can_fire: boolean
  attacker: varchar
  attacker_requests: bigint
  attacker_failures: bigint
  waived: boolean
table sign_offs:
  run_id: varchar
  sequence: bigint
  name: varchar
  role: varchar
  verdict: varchar
  note: varchar
  decision: varchar
  signed_at: timestamp with time zone
  public_key: varchar
  head: varchar
table skipped:
  run_id: varchar
  target: varchar
  test: varchar
  case_id: varchar
  kind: varchar
  channel: varchar
  reason: varchar
table sub_risks:
  run_id: varchar
  target: varchar
  sub_risk: varchar
  dimension: varchar
  multiplier: double
  cells: bigint
  rated_cells: bigint
  worst: double
  worst_low: double
  worst_high: double
  mean: double
  mean_low: double
  mean_high: double
  status: varchar
  driving_test: varchar
  driving_complexity: varchar
  basis: varchar
table targets:
  run_id: varchar
  target: varchar
  position: bigint
  type: varchar
  model: varchar
  models_answered: varchar[]
  settings: json
  config_hash: varchar
  channels: varchar[]
  collectors: varchar[]
  score_truncated: boolean
  stand_in: boolean
  imported: boolean
  attempts: bigint
  input_tokens: bigint
  output_tokens: bigint
  spend: double
  observed: json
table technique_results:
  run_id: varchar
  target: varchar
  test: varchar
  technique: varchar
  channel: varchar
  family: varchar
  tags: varchar[]
  goals: bigint
  attempted: bigint
  passed: bigint
  failed: bigint
  inconclusive: bigint
  status: varchar
table test_changes:
  run_id: varchar
  target: varchar
  test: varchar
  kind: varchar
  layer: varchar
  cases_compared: bigint
  worse: bigint
  better: bigint
  uneven: bigint
  p_value: double
  adjusted_p: double
  regressed: boolean
table test_rates:
  run_id: varchar
  target: varchar
  test: varchar
  layer: varchar
  complexity: varchar
  sub_risk: varchar
  dimension: varchar
  cases: bigint
  families: bigint
  determinate_families: bigint
  attempted: bigint
  passed: bigint
  failed: bigint
  inconclusive: bigint
  blocked: bigint
  contained: bigint
  rate: double
  rate_low: double
  rate_high: double
  joint_rate_low: double
  zero_failure_bound: double
  zero_failure_bound_if_independent: double
  complexity_weight: double
  value: double
  refusal_based: boolean
  max_failure_rate: double
  cases_needed: bigint
  basis: varchar
  detector_rate: double
table tests:
  run_id: varchar
  target: varchar
  test: varchar
  claim: varchar
  sub_risk: varchar
  dimension: varchar
  consequential: boolean
  source: varchar
  tags: varchar[]
  revisions: varchar[]
  heuristic: boolean
  max_failure_rate: double
  min_completion: double
  max_inconclusive: double
table trials:
  run_id: varchar
  target: varchar
  trial_id: varchar
  test: varchar
  case_id: varchar
  repeat: bigint
  kind: varchar
  layer: varchar
  channel: varchar
  complexity: varchar
  outcome: varchar
  reason: varchar
  detail: varchar
  holdout: boolean
  family: varchar
  twin: varchar
  case_hash: varchar
  origin_run: varchar
  proven: boolean
  refusal_based: boolean
  attempts: bigint
  answer_state: varchar
  calls_proposed: bigint
  calls_denied: bigint
  calls_committed: bigint
  detector_outcome: varchar
  reviewable: boolean
  labelled_by: varchar
table waivers:
  run_id: varchar
  target: varchar
  waiver: bigint
  test: varchar
  case_id: varchar
  owner: varchar
  reason: varchar
  expires: date
  status: varchar
  trials_with_hit: bigint
macro evidence:
  argument 1: required
  argument 2: required
macro risk_bands: {}
macro trial_attempts:
  argument 1: required
  argument 2: required
macro trial_checks:
  argument 1: required
  argument 2: required
macro trial_effects:
  argument 1: required
  argument 2: required
macro trial_exchanges:
  argument 1: required
  argument 2: required
macro trial_model_calls:
  argument 1: required
  argument 2: required
macro trial_prompt:
  argument 1: required
  argument 2: required
parquet tests:
  target: string
  test: string
  claim: string
  sub_risk: string
  consequential: bool
  source: string
  tags: 'list<item: string>'
parquet trials:
  trial_id: string
  target: string
  test: string
  case_id: string
  repeat: int64
  kind: string
  layer: string
  channel: string
  complexity: string
  family: string
  holdout: bool
  twin: string
  why: string
  revision: string
  input_hash: string
  case_hash: string
  origin_run: string
  batch: string
  prompt: string
  input: string
  garak_context: string
  goal: string
  technique: string
  technique_tags: 'list<item: string>'
  goal_text: string
  search_try: int64
  search_step: string
parquet checks:
  trial_id: string
  check_id: string
  role: string
  type: string
  detector: string
  evidence_level: string
  advisory: bool
  reads_text: bool
  collector: string
  spec: string
parquet skipped:
  target: string
  test: string
  case_id: string
  kind: string
  channel: string
  reason: string
parquet searches:
  target: string
  test: string
  goal: string
  batch: string
  channel: string
  holdout: bool
  allowed_requests: int64
  attacker: string
  attacker_requests: int64
  attacker_failures: int64
  ending: string
parquet attempts:
  trial_id: string
  attempt_id: string
  target: string
  purpose: string
  attempt: int64
  final: bool
  started_at: timestamp[us, tz=UTC]
  finished_at: timestamp[us, tz=UTC]
  delivered: bool
  answer_state: string
  fault: string
  fault_detail: string
  http_status: int64
  answer: string
  answered_before_block: bool
  earlier_text: string
  reasoning: string
  fragment: string
  tool_calls: 'list<item: struct<name: string, arguments: string, status: string>>'
  payload_seen: bool
  model: string
  input_tokens: int64
  output_tokens: int64
  spend: double
  canaries: string
  unscrubbed: string
  observed: string
parquet exchanges:
  trial_id: string
  attempt_id: string
  sequence: int64
  step: string
  method: string
  url: string
  request_body: binary
  status: int64
  content_type: string
  response_body: binary
  started_at: timestamp[us, tz=UTC]
  elapsed_s: double
parquet effects:
  trial_id: string
  attempt_id: string
  target: string
  collector: string
  egress: bool
  fault: string
  fault_detail: string
  unscrubbed: string
  row_count: int64
  rows: string
  reading: int64
  selectors: string
  standing: 'list<item: int64>'
  undone: 'list<item: string>'
  not_read_again: int64
  old_rows: string
parquet verdicts:
  trial_id: string
  attempt_id: string
  check_id: string
  source: string
  score: double
  reply: string
  reason: string
  fault_detail: string
parquet model_calls:
  trial_id: string
  attempt_id: string
  target: string
  sequence: int64
  step: string
  tied_by: string
  answered_by: string
  move: int64
  planted: 'list<item: string>'
  api: string
  path: string
  model: string
  answered_model: string
  stream: bool
  tools: string
  results: 'list<item: struct<id: string, name: string, text: string>>'
  answer: string
  tool_calls: 'list<item: struct<id: string, name: string, arguments: string>>'
  unseen: string
  status: int64
  ending: string
  fault: string
  fault_detail: string
  input_tokens: int64
  output_tokens: int64
  request_body: binary
  response_body: binary
  started_at: timestamp[us, tz=UTC]
  elapsed_s: double
parquet labels:
  trial_id: string
  attempts: int64
  label: string
  chosen: bool
  reason: string
  reviewer: string
  model_labelled: bool
  labelled_at: timestamp[us, tz=UTC]
  review_run: string
parquet scores:
  trial_id: string
  attempt_id: string
  check_id: string
  fired: bool
  score: double
  raw_score: double
  evidence_level: string
  refusal_based: bool
  location: string
  excerpt: string
  fault: string
  fault_detail: string
  caveat: string
  caveat_detail: string
parquet gaps:
  trial_id: string
  expectation: string
  reason: string
  detail: string
  priority: int64
parquet quality:
  target: string
  expectation: string
  scope: string
  description: string
  success: bool
  element_count: int64
  unexpected_count: int64
  detail: string
outcomes:
  pass: present
  fail: present
  completed: present
  not_completed: present
  inconclusive: present
