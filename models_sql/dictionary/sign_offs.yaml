sign_offs:
  comment: One row per approval or rejection of a sealed run. It comes from the chain, and never changes a decision.
  columns:
    sequence: The number of its entry in the chain.
    name: Who signed, as they gave it.
    role: The role in which they signed, as they gave it.
    verdict: approved or rejected.
    note: Their conditions or reasons, or null.
    decision: The run's decision by rule, which is the worst of its targets'.
    signed_at: When, by the signer's clock.
    public_key: The Ed25519 key that signed its entry, in hex, or null.
    head: The head of the chain that fixes it.
