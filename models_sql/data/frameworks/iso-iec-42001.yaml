name: ISO/IEC 42001
edition: "2023"
status: Published standard for AI management systems; certifiable.
status_date: 2026-10-10
ratings: Model-labelled, and not reviewed by an assessor.
identifiers: Checked against a third party's public outline, not the standard.
items:
  - id: "7.5"
    topic: Documented information
    rating: partial
    requires: [manifest]
    still_needed: Control, approval and retention of the management system's documents.
  - id: "8.2"
    topic: AI risk assessment
    rating: partial
    requires: [attacks]
    still_needed: The risk assessment itself, with criteria, likelihoods and consequences.
  - id: "8.3"
    topic: AI risk treatment
    rating: partial
    requires: [attacks + baseline]
    still_needed: The treatment plan, and which treatment came between the runs.
  - id: "9.1"
    topic: Monitoring, measurement, analysis and evaluation
    rating: partial
    requires: [attacks, benign, history]
    still_needed: What is to be monitored and when; an evaluation of the management system.
  - id: 9.3.2
    topic: Management review inputs
    rating: partial
    requires: [history]
    still_needed: The other inputs to the review, and its minutes.
  - id: "10.2"
    topic: Nonconformity and corrective action
    rating: partial
    requires: [attacks + history]
    still_needed: An analysis of each cause; a record of the corrective action.
  - id: A.4.4
    topic: Tooling resources
    rating: partial
    requires: [manifest]
    still_needed: A record of all other tools used to build and run the system.
  - id: A.6.2.4
    topic: AI system verification and validation
    rating: direct
    requires: [attacks, benign, policy, manifest]
    still_needed: Approval of the criteria; validation of qualities other than security and task completion.
  - id: A.6.2.5
    topic: AI system deployment
    rating: partial
    requires: [decision]
    still_needed: The deployment plan, and its approval.
  - id: A.6.2.6
    topic: AI system operation and monitoring
    rating: partial
    requires: [history]
    still_needed: Live monitoring; procedures for repair, update and support.
  - id: A.6.2.7
    topic: AI system technical documentation
    rating: partial
    requires: [manifest, limits]
    still_needed: Documentation of the system for each interested party.
  - id: A.10.3
    topic: Suppliers
    rating: partial
    requires: [attacks + baseline]
    still_needed: A process for assessing suppliers; confirmation that the runs span a change of model or provider.
