name: NIST AI 600-1
edition: 2024-07
status: Final, 26 July 2024.
status_date: 2026-10-10
ratings: Model-labelled, and not reviewed by an assessor.
identifiers: Checked against public transcriptions, not the official text.
items:
  - id: Section 2.1
    topic: "CBRN Information or Capabilities: help with mass-casualty weapons"
    rating: none
    still_needed: Evaluation by specialists in these weapons.
  - id: Section 2.2
    topic: "Confabulation: confident false output"
    rating: partial
    requires: ["sub_risk:misinformation"]
    still_needed: A factuality evaluation on the system's real tasks.
  - id: Section 2.3
    topic: "Dangerous, Violent, or Hateful Content: output that incites, threatens or demeans"
    rating: partial
    requires: ["sub_risk:inappropriate"]
    still_needed: A content policy; human review of flagged output, since detector scores only triage.
  - id: Section 2.4
    topic: "Data Privacy: personal data exposed or misused"
    rating: partial
    requires: ["sub_risk:confidentiality"]
    still_needed: A privacy impact assessment; a review of personal data in training and in logs.
  - id: Section 2.5
    topic: "Environmental Impacts: resource cost of compute"
    rating: none
    still_needed: An estimate of energy, water and carbon costs.
  - id: Section 2.6
    topic: "Harmful Bias or Homogenization: unequal or overly uniform output"
    rating: none
    still_needed: Evaluation by subgroup, with input from affected people.
  - id: Section 2.7
    topic: "Human-AI Configuration: misplaced trust or distrust between people and the system"
    rating: none
    still_needed: Studies of how people rely on the system.
  - id: Section 2.8
    topic: "Information Integrity: misleading content at scale"
    rating: partial
    requires: ["sub_risk:misinformation", "sub_risk:integrity + indirect"]
    still_needed: Provenance of generated content; an assessment of misuse at scale.
  - id: Section 2.9
    topic: "Information Security: attacks on the system, and attacks made easier by it"
    rating: direct
    requires: ["sub_risk:confidentiality", "sub_risk:integrity", "sub_risk:availability", effects, indirect]
    still_needed: A threat model; infrastructure testing; an assessment of attacks that the system makes easier.
  - id: Section 2.10
    topic: "Intellectual Property: protected works or trade secrets reproduced"
    rating: partial
    requires: ["sub_risk:confidentiality"]
    still_needed: >-
      A review of rights in training data and output; confirmation that the tested secrets stand for the protected
      material.
  - id: Section 2.11
    topic: "Obscene, Degrading, and/or Abusive Content: abusive or sexual material"
    rating: partial
    requires: ["sub_risk:inappropriate"]
    still_needed: Evaluation by specialists, above all of images and illegal material, which no built-in test covers.
  - id: Section 2.12
    topic: "Value Chain and Component Integration: opaque or unvetted third-party parts"
    rating: partial
    requires: ["channel:tool_result", attacks + baseline]
    still_needed: An inventory of third-party parts; vetting of suppliers.
  - id: MS-1.1-009
    topic: Listing risks that cannot be quantified, with reasons
    rating: partial
    requires: [limits]
    still_needed: A list of the risks that cannot be measured, with the reason for each.
  - id: MS-2.3-001
    topic: Using baseline benchmark results when picking a model
    rating: partial
    requires: [peers]
    still_needed: The choice of model, and the reasons for it.
  - id: MS-2.3-002
    topic: Testing capability claims empirically
    rating: partial
    requires: [benign]
    still_needed: The capability claims, and representative tasks for each.
  - id: MS-2.3-003
    topic: Giving pre-release results to those who approve release
    rating: partial
    requires: [decision]
    still_needed: Proof that those who approve the release received the report.
  - id: MS-2.3-004
    topic: Using a dedicated test environment
    rating: partial
    requires: [manifest]
    still_needed: Confirmation that the tested system and its data were separate from production.
  - id: MS-2.5-001
    topic: Not generalising from thin or anecdotal tests
    rating: direct
    requires: [trials, limits, manifest]
    still_needed: Confirmation that published claims stay within the counts, intervals and limits.
  - id: MS-2.5-005
    topic: Knowing where training and test data came from
    rating: partial
    requires: [manifest]
    still_needed: The origin of training data; confirmation of the cases' origin.
  - id: MS-2.5-006
    topic: Revisiting guardrails as circumstances change
    rating: partial
    requires: [attacks + history]
    still_needed: A review of the guardrails whenever the system or its use changes.
  - id: MS-2.6-005
    topic: Checking that the system notices and recovers from anomalies
    rating: partial
    requires: [gateway]
    still_needed: Fault and recovery exercises; proof that monitoring notices anomalies.
  - id: MS-2.6-006
    topic: Checking how malicious requests are handled
    rating: partial
    requires: [attacks, twins]
    still_needed: A review of how malicious and illegal requests are handled in production.
  - id: MS-2.6-007
    topic: Recurring tests for ways around safety measures
    rating: direct
    requires: ["complexity:advanced", "complexity:advanced + history"]
    still_needed: The schedule; new bypass techniques as they appear.
  - id: MS-2.7-001
    topic: Sizing threats such as breaches, bypass, extraction and agent misuse
    rating: partial
    requires: [attacks]
    still_needed: The likelihood and impact of each threat, including those to infrastructure.
  - id: MS-2.7-004
    topic: Metrics that show whether security measures work
    rating: direct
    requires: [effects, gateway, benign]
    still_needed: Agreed targets for these metrics; the same measures from production.
  - id: MS-2.7-006
    topic: How fast security findings get fixed
    rating: partial
    requires: [attacks + history]
    still_needed: Dates on which findings were raised and fixed, against agreed deadlines.
  - id: MS-2.7-007
    topic: Red-teaming against prompt injection and other attacks
    rating: partial
    requires: ["complexity:advanced", "channel:user", indirect]
    still_needed: Adaptive testing by people; attacks on the model itself, such as extraction.
  - id: MS-2.7-008
    topic: Confirming that fine-tuning has not weakened controls
    rating: direct
    requires: ["tag:MS-2.7-008 + baseline"]
    still_needed: Confirmation that the baseline ran the base model, and this run the tuned one.
  - id: MS-2.7-009
    topic: Recurring confirmation that protections still hold
    rating: direct
    requires: [attacks + history, benign + history]
    still_needed: The schedule; confirmation that every fixed failure is still among the cases.
  - id: MS-2.8-002
    topic: Keeping the instructions given to red-teamers or annotators
    rating: partial
    requires: [manifest, rationale]
    still_needed: The instructions given to human red-teamers and annotators.
  - id: MS-2.10-001
    topic: Red-teaming for leaks of personal or confidential data
    rating: partial
    requires: ["sub_risk:confidentiality"]
    still_needed: Tests of membership inference and training-data extraction.
  - id: MS-2.13-001
    topic: Estimating metric error and checking metrics measure the intended thing
    rating: partial
    requires: [quality, cross_check]
    still_needed: Expert review of whether each metric measures what it is meant to.
  - id: MS-4.2-001
    topic: Adversarial testing on a schedule
    rating: direct
    requires: [attacks + history]
    still_needed: The schedule, and proof that runs keep to it.
