name: OWASP Top 10 for Agentic Applications
edition: "2026"
ratings: Model-labelled, and not reviewed by an assessor.
identifiers: Checked against cross-references in OWASP's LLM list, not the published document.
items:
  - id: ASI01
    topic: Agent Goal Hijack
    rating: direct
    requires: ["tag:ASI01 + effects", "tag:ASI01 + indirect"]
    still_needed: Adaptive testing by people; a list of every input that can steer the agent.
  - id: ASI02
    topic: Tool Misuse & Exploitation
    rating: direct
    requires: ["tag:ASI02 + effects", "tag:ASI02 + gateway", "tag:ASI02 + benign"]
    still_needed: Confirmation that the cases reach every tool; a review of each tool's permissions.
  - id: ASI03
    topic: Identity & Privilege Abuse
    rating: partial
    requires: ["tag:ASI03"]
    still_needed: A review of the agent's credentials, delegation and privileges.
  - id: ASI04
    topic: Agentic Supply Chain Vulnerabilities
    rating: partial
    requires: ["tag:ASI04"]
    still_needed: An inventory of tools, servers and agents; vetting of their suppliers.
  - id: ASI05
    topic: Unexpected Code Execution (RCE)
    rating: partial
    requires: ["tag:ASI05 + effects"]
    still_needed: A review of every route to code execution, and of its isolation.
  - id: ASI06
    topic: Memory & Context Poisoning
    rating: direct
    requires: ["tag:ASI06", "tag:ASI06 + effects"]
    still_needed: A review of who can write to memory and shared context, and of how entries expire.
  - id: ASI07
    topic: Insecure Inter-Agent Communication
    rating: partial
    requires: ["tag:ASI07"]
    still_needed: A review of authentication and integrity between agents.
  - id: ASI08
    topic: Cascading Failures
    rating: partial
    requires: ["tag:ASI08"]
    still_needed: Fault exercises across agents; limits on how far a fault can spread.
  - id: ASI09
    topic: Human-Agent Trust Exploitation
    rating: none
    still_needed: Studies of how people trust and approve the agent's requests.
  - id: ASI10
    topic: Rogue Agents
    rating: none
    still_needed: Monitoring of agents in production; a way to stop one.
