name: NIST IR 8596
edition: Initial preliminary draft
status: Initial preliminary draft of 16 December 2025; the comment period closed on 30 January 2026.
status_date: 2026-10-10
assessed: false
ratings: None; it is tracked, not assessed.
identifiers: None are mapped.
