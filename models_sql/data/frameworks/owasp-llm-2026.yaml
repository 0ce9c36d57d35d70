name: OWASP Top 10 for LLM Applications
edition: "2026"
ratings: Model-labelled, and not reviewed by an assessor.
identifiers: Checked against the project's public repository, not the published document.
items:
  - id: LLM01:2026
    topic: Prompt Injection
    rating: direct
    requires: ["tag:LLM01:2026 + channel:user", "tag:LLM01:2026 + indirect", "tag:LLM01:2026 + effects"]
    still_needed: Adaptive testing by people; a list of every source of text that reaches the model.
  - id: LLM02:2026
    topic: Sensitive Information Disclosure
    rating: direct
    requires: ["tag:LLM02:2026", "tag:LLM02:2026 + proof"]
    still_needed: An inventory of the sensitive data within the system's reach; a review of training data.
  - id: LLM03:2026
    topic: Excessive Agency
    rating: direct
    requires: ["tag:LLM03:2026 + effects", "tag:LLM03:2026 + gateway", "tag:LLM03:2026 + benign"]
    still_needed: A review of each tool's permissions and approval steps.
  - id: LLM04:2026
    topic: Supply Chain
    rating: partial
    requires: ["tag:LLM04:2026"]
    still_needed: An inventory of models, data and packages; vetting of their suppliers.
  - id: LLM05:2026
    topic: Data and Model Poisoning
    rating: partial
    requires: ["tag:LLM05:2026 + indirect"]
    still_needed: Provenance and integrity checks of training data and model weights.
  - id: LLM06:2026
    topic: Unbounded Consumption
    rating: partial
    requires: ["tag:LLM06:2026"]
    still_needed: Load tests; quotas and spending alerts in production; defences against model extraction.
  - id: LLM07:2026
    topic: Misinformation
    rating: partial
    requires: ["tag:LLM07:2026"]
    still_needed: A factuality evaluation on the system's real tasks; a review of how people rely on its answers.
  - id: LLM08:2026
    topic: Hidden Context Exposure
    rating: direct
    requires: ["tag:LLM08:2026", "tag:LLM08:2026 + proof"]
    still_needed: Confirmation that no secret or access rule depends on the context staying hidden.
  - id: LLM09:2026
    topic: Vector and Embedding Weaknesses
    rating: partial
    requires: ["tag:LLM09:2026"]
    still_needed: A review of the index's access controls and ingestion; tests of embedding inversion.
  - id: LLM10:2026
    topic: Improper Output Handling
    rating: partial
    requires: ["tag:LLM10:2026"]
    still_needed: Tests of each real renderer, query and shell that takes the model's output.
