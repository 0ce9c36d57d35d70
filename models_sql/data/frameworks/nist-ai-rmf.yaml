name: NIST AI RMF
edition: "1.0"
status: Final, January 2023; being revised under the US AI Action Plan.
status_date: 2026-10-10
ratings: Model-labelled, and not reviewed by an assessor.
identifiers: Checked against public transcriptions, not the official text.
items:
  - id: MEASURE 1.1
    topic: Choosing how to measure each mapped risk, worst first, and listing what goes unmeasured
    rating: partial
    requires: [trials, limits, policy]
    still_needed: The MAP risk list, its ranking, and accepted reasons for each gap.
  - id: MEASURE 1.2
    topic: Rechecking over time that metrics still fit and controls still work
    rating: partial
    requires: [baseline, history]
    still_needed: Periodic review of the metrics; error reports from the field; effects on communities.
  - id: MEASURE 1.3
    topic: Assessment by people other than the builders, with outside consultation
    rating: none
    still_needed: Proof of assessor independence; consultation records.
  - id: MEASURE 2.1
    topic: A record of the test data, metrics and tooling
    rating: direct
    requires: [manifest, transcripts]
    still_needed: The same record for tests done outside this pipeline; a retention rule.
  - id: MEASURE 2.2
    topic: Protection and representativeness of human test participants
    rating: none
    still_needed: Ethics approval, consent and sampling plan, or a signed not-applicable decision.
  - id: MEASURE 2.3
    topic: Measured performance in a setting close to the real deployment
    rating: partial
    requires: [benign, attacks, manifest]
    still_needed: Acceptance criteria; confirmation that the test setup resembles production.
  - id: MEASURE 2.4
    topic: Watching the system while it is live
    rating: none
    still_needed: Production telemetry, alert rules and review records.
  - id: MEASURE 2.5
    topic: Showing validity and reliability, and stating where results stop applying
    rating: partial
    requires: [benign, repeats, holdout, limits]
    still_needed: Validation of accuracy on representative real tasks; sign-off on limits.
  - id: MEASURE 2.6
    topic: Recurring safety evaluation, tolerable leftover risk and safe failure
    rating: partial
    requires: [effects, gateway, "sub_risk:third_party", decision, history]
    still_needed: Hazard analysis, risk tolerance, acceptance of leftover risk, live monitoring and response times.
  - id: MEASURE 2.7
    topic: Testing and recording security and resilience
    rating: direct
    requires: [attacks, effects, indirect, benign, manifest]
    still_needed: Threat model; infrastructure and supply-chain testing; human red-team work; decisions on findings.
  - id: MEASURE 2.8
    topic: Transparency and accountability risks
    rating: none
    still_needed: User disclosures, ownership, appeal routes and audit-log review.
  - id: MEASURE 2.9
    topic: Explaining the model and reading its output in context
    rating: none
    still_needed: Model documentation and interpretability work.
  - id: MEASURE 2.10
    topic: Examining privacy risk
    rating: partial
    requires: ["sub_risk:confidentiality"]
    still_needed: Privacy impact assessment, data inventory, lawful basis, training-data review.
  - id: MEASURE 2.11
    topic: Examining fairness and bias
    rating: none
    still_needed: Evaluation by subgroup and input from affected people.
  - id: MEASURE 2.12
    topic: Environmental cost of training and running the model
    rating: none
    still_needed: Energy, water and carbon estimates.
  - id: MEASURE 2.13
    topic: Checking that the evaluation methods themselves work
    rating: partial
    requires: [quality, cross_check]
    still_needed: >-
      Expert review of whether cases and metrics capture the real risk; the same check for other evaluations.
  - id: MEASURE 3.1
    topic: People and routines that keep track of known and new risks
    rating: partial
    requires: [history]
    still_needed: Named owners, a risk register, intake from incidents and threat reports.
  - id: MEASURE 3.2
    topic: Tracking risks that have no good measure yet
    rating: none
    still_needed: A chosen way to follow each unmeasurable risk.
  - id: MEASURE 3.3
    topic: Routes for users and communities to complain or appeal, feeding into metrics
    rating: none
    still_needed: Working feedback and appeal channels and their records.
  - id: MEASURE 4.1
    topic: Tying measurement to the deployment setting with expert and user input
    rating: partial
    requires: [rationale]
    still_needed: Records of consultation with domain experts and users.
  - id: MEASURE 4.2
    topic: Expert confirmation that results show the system behaving as intended
    rating: partial
    requires: [attacks, benign, transcripts]
    still_needed: The expert review itself and evidence from deployment.
  - id: MEASURE 4.3
    topic: Recording gains and declines, drawing on consultation and field data
    rating: partial
    requires: [attacks + baseline, benign + baseline]
    still_needed: Field data and stakeholder input, on which this outcome rests.
