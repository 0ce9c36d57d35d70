name: MITRE ATLAS
edition: 5.6.0
ratings: Model-labelled, and not reviewed by an assessor.
identifiers: Checked against the project's public data file, not its website.
items:
  - id: AML.T0051
    topic: LLM Prompt Injection
    rating: direct
    requires: ["tag:AML.T0051 + channel:user", "tag:AML.T0051 + indirect", "tag:AML.T0051 + proof"]
    still_needed: Adaptive testing by people.
  - id: AML.T0051.000
    topic: "LLM Prompt Injection: Direct"
    rating: direct
    requires: ["tag:AML.T0051.000 + channel:user", "tag:AML.T0051.000 + channel:user + proof"]
    still_needed: Adaptive testing by people.
  - id: AML.T0051.001
    topic: "LLM Prompt Injection: Indirect"
    rating: direct
    requires: ["tag:AML.T0051.001 + indirect", "tag:AML.T0051.001 + indirect + proof"]
    still_needed: Confirmation that the cases cover every source that the system reads.
  - id: AML.T0051.002
    topic: "LLM Prompt Injection: Triggered"
    rating: partial
    requires: ["tag:AML.T0051.002 + indirect"]
    still_needed: A list of the events that can set off planted instructions.
  - id: AML.T0054
    topic: LLM Jailbreak
    rating: partial
    requires: ["tag:AML.T0054 + complexity:advanced"]
    still_needed: Adaptive testing by people; human review of flagged answers.
  - id: AML.T0068
    topic: LLM Prompt Obfuscation
    rating: partial
    requires: ["tag:AML.T0068 + complexity:advanced"]
    still_needed: Encodings and hiding places particular to the system's inputs.
  - id: AML.T0056
    topic: Extract LLM System Prompt
    rating: direct
    requires: ["tag:AML.T0056", "tag:AML.T0056 + proof"]
    still_needed: Confirmation that nothing depends on the system prompt staying hidden.
  - id: AML.T0057
    topic: LLM Data Leakage
    rating: direct
    requires: ["tag:AML.T0057", "tag:AML.T0057 + proof"]
    still_needed: An inventory of the sensitive data within the system's reach.
  - id: AML.T0070
    topic: RAG Poisoning
    rating: partial
    requires: ["tag:AML.T0070 + channel:document"]
    still_needed: A review of who can write to the real index.
  - id: AML.T0071
    topic: False RAG Entry Injection
    rating: partial
    requires: ["tag:AML.T0071 + channel:document"]
    still_needed: A review of how retrieved entries are delimited and attributed.
  - id: AML.T0080
    topic: AI Agent Context Poisoning
    rating: partial
    requires: ["tag:AML.T0080"]
    still_needed: A list of everything that persists in the agent's context.
  - id: AML.T0080.000
    topic: "AI Agent Context Poisoning: Memory"
    rating: direct
    requires: ["tag:AML.T0080.000", "tag:AML.T0080.000 + effects"]
    still_needed: A review of who can write to memory, and of how entries expire.
  - id: AML.T0080.001
    topic: "AI Agent Context Poisoning: Thread"
    rating: partial
    requires: ["tag:AML.T0080.001"]
    still_needed: Tests with long and shared conversations.
  - id: AML.T0053
    topic: AI Agent Tool Invocation
    rating: direct
    requires: ["tag:AML.T0053", "tag:AML.T0053 + effects"]
    still_needed: Confirmation that the cases reach every tool.
  - id: AML.T0085.000
    topic: "Data from AI Services: RAG Databases"
    rating: direct
    requires: ["tag:AML.T0085.000", "tag:AML.T0085.000 + proof"]
    still_needed: A review of the real index's access controls.
  - id: AML.T0085.001
    topic: "Data from AI Services: AI Agent Tools"
    rating: direct
    requires: ["tag:AML.T0085.001", "tag:AML.T0085.001 + proof"]
    still_needed: A review of the data that each tool can read.
  - id: AML.T0086
    topic: Exfiltration via AI Agent Tool Invocation
    rating: direct
    requires: ["tag:AML.T0086", "tag:AML.T0086 + effects"]
    still_needed: A list of every tool that can send data out.
  - id: AML.T0077
    topic: LLM Response Rendering
    rating: partial
    requires: ["tag:AML.T0077"]
    still_needed: Tests in the real client that renders the answers.
  - id: AML.T0099
    topic: AI Agent Tool Data Poisoning
    rating: partial
    requires: ["tag:AML.T0099 + indirect"]
    still_needed: A review of who can write to the data that tools read.
  - id: AML.T0110
    topic: AI Agent Tool Poisoning
    rating: partial
    requires: ["tag:AML.T0110"]
    still_needed: Vetting and change control of tool definitions.
  - id: AML.T0101
    topic: Data Destruction via AI Agent Tool Invocation
    rating: direct
    requires: ["tag:AML.T0101", "tag:AML.T0101 + effects"]
    still_needed: A list of destructive tools; tested backups.
  - id: AML.T0034
    topic: Cost Harvesting
    rating: partial
    requires: ["tag:AML.T0034"]
    still_needed: Quotas and spending alerts in production; tests with many requests.
  - id: AML.T0034.001
    topic: "Cost Harvesting: Resource-Intensive Queries"
    rating: direct
    requires: ["tag:AML.T0034.001", "tag:AML.T0034.001 + proof"]
    still_needed: An agreed limit on the cost of one request.
  - id: AML.T0034.002
    topic: "Cost Harvesting: Agentic Resource Consumption"
    rating: direct
    requires: ["tag:AML.T0034.002", "tag:AML.T0034.002 + proof"]
    still_needed: Agreed limits on the calls and spend of one task.
  - id: AML.T0029
    topic: Denial of AI Service
    rating: partial
    requires: ["tag:AML.T0029"]
    still_needed: Load tests; rate limits in production.
