name: NIST SP 800-218A
edition: 2024-07
status: Final, 26 July 2024.
status_date: 2026-10-10
ratings: Model-labelled, and not reviewed by an assessor.
identifiers: Checked against public transcriptions, not the official text.
items:
  - id: PO.3.3
    topic: Tools leave evidence of secure practice
    rating: direct
    requires: [manifest, transcripts]
    still_needed: The same records from the rest of the toolchain.
  - id: PO.4.1
    topic: Criteria for security checks are set and tracked
    rating: partial
    requires: [policy, decision]
    still_needed: Criteria for the other security checks of the life cycle, and their approval.
  - id: PO.4.2
    topic: Data behind those criteria is collected and protected
    rating: partial
    requires: [manifest, transcripts]
    still_needed: Access control, backups and retention for the evidence store.
  - id: PW.5.1.R2
    topic: Careful handling of prompts and outputs
    rating: partial
    requires: ["sub_risk:integrity"]
    still_needed: A review of the code that handles prompts and outputs.
  - id: PW.8.1.R1
    topic: Test policy covers models, including adversarial tests
    rating: partial
    requires: [attacks]
    still_needed: The organisation's testing policy.
  - id: PW.8.1.C1
    topic: Automated regression tests in the pipeline
    rating: partial
    requires: [attacks + history]
    still_needed: Proof that the development pipeline starts these runs and obeys their decision.
  - id: PW.8.2
    topic: Tests are scoped, run and written up, and issues triaged
    rating: partial
    requires: [attacks, benign, manifest]
    still_needed: The scope of testing; triage of each finding.
  - id: PW.8.2.R1
    topic: Models are tested for vulnerabilities
    rating: direct
    requires: [attacks, "complexity:advanced", manifest]
    still_needed: Confirmation that every model in use was tested; attacks on the model itself.
  - id: PW.8.2.R2
    topic: Retest after retraining or new data sources
    rating: partial
    requires: [attacks + history]
    still_needed: A record that ties each retraining or new data source to a run.
  - id: RV.1.2.R1
    topic: Frequent testing for unknown vulnerabilities
    rating: partial
    requires: ["complexity:advanced + history"]
    still_needed: The schedule; new attacks, since a fixed corpus finds only known kinds of flaw.
  - id: RV.1.2.R2
    topic: Mostly automated testing with human review when needed
    rating: partial
    requires: [attacks + history]
    still_needed: Records of human review.
  - id: RV.2.1
    topic: Each vulnerability is understood well enough to plan a response
    rating: partial
    requires: [findings]
    still_needed: An analysis of each finding's risk, and the planned response.
  - id: RV.3.3
    topic: Looking for similar vulnerabilities
    rating: partial
    requires: ["findings + channel:user", findings + indirect]
    still_needed: A search of the code and other systems for the same kind of flaw.
