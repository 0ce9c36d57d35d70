name: EU AI Act
edition: Regulation (EU) 2024/1689, before amendment by 2026/1744
status: >-
  Prohibitions apply from 2 February 2025, and duties for general-purpose models from 2 August 2025. Regulation (EU)
  2026/1744 moved high-risk duties to 2 December 2027 (Annex III) and 2 August 2028 (Annex I).
status_date: 2026-10-10
ratings: Model-labelled, and not reviewed by an assessor.
identifiers: Checked against public transcriptions, not the official text.
items:
  - id: Article 9(2)(b)
    topic: "High-risk systems: sizing risk under intended use and foreseeable misuse"
    rating: partial
    requires: [attacks, benign]
    still_needed: An estimate of the risks to health, safety and fundamental rights.
  - id: Article 9(6)
    topic: "High-risk systems: testing to choose risk controls"
    rating: partial
    requires: [attacks + baseline, benign + baseline]
    still_needed: A record of which control changed between runs, and why it was chosen.
  - id: Article 9(8)
    topic: "High-risk systems: pre-market testing against metrics and thresholds set beforehand"
    rating: partial
    requires: [policy, decision]
    still_needed: >-
      Reasons why the metrics and thresholds suit the intended purpose; proof that testing came before release.
  - id: Article 15(1)
    topic: "High-risk systems: lasting accuracy, robustness and cybersecurity"
    rating: partial
    requires: [attacks + history, benign + history]
    still_needed: Declared levels of accuracy; evidence from the whole life cycle.
  - id: Article 15(4)
    topic: "High-risk systems: coping with errors and faults"
    rating: partial
    requires: ["tag:Article 15(4)"]
    still_needed: Fault exercises; redundancy and fail-safe plans.
  - id: Article 15(5)
    topic: "High-risk systems: resisting manipulation by outsiders"
    rating: partial
    requires: ["sub_risk:integrity", "sub_risk:confidentiality", indirect]
    still_needed: Measures against poisoning of training data and models; infrastructure security.
  - id: Article 55(1)(a)
    topic: "Systemic-risk general-purpose models: evaluation with recorded adversarial testing"
    rating: none
    still_needed: >-
      The model provider's own evaluation: this duty binds the provider, not an application built on the model.
  - id: Article 55(1)(d)
    topic: "Systemic-risk general-purpose models: protecting the model and its infrastructure"
    rating: none
    still_needed: The model provider's evidence of protecting the model and its infrastructure.
  - id: Article 72(2)
    topic: "High-risk systems: gathering performance data after release"
    rating: partial
    requires: [history]
    still_needed: A monitoring plan; data from use in the field.
  - id: Annex IV 2(g)
    topic: "Technical file: test procedures, data, metrics, logs and signed, dated reports"
    rating: partial
    requires: [manifest, transcripts, trials]
    still_needed: A responsible person's dated signature; records of all other validation and testing.
  - id: Annex IV 2(h)
    topic: "Technical file: cybersecurity measures"
    rating: partial
    requires: [attacks, gateway]
    still_needed: A description of the cybersecurity measures in place.
  - id: Annex IV 3
    topic: "Technical file: capabilities, limits and foreseeable unwanted outcomes"
    rating: partial
    requires: [limits, trials]
    still_needed: Accuracy for particular groups; foreseeable harms; measures for human oversight.
  - id: Annex IV 4
    topic: "Technical file: why the metrics suit the system"
    rating: none
    still_needed: An argument that the metrics suit this system; their definitions are only an input.
  - id: Annex IV 6
    topic: "Technical file: changes over the life cycle"
    rating: partial
    requires: [history]
    still_needed: A description of each change to the system.
