frameworks:
  comment: One row per framework and edition that the run is mapped to, or that is only tracked.
  columns:
    framework: The framework's name.
    edition: The edition that its identifiers come from.
    position: Its place in a report, from 1.
    status: Where the instrument stands, such as final or draft. Null if that was not recorded.
    status_date: The day on which that status held. Check it again before citing it.
    assessed: Whether its items are mapped. If not, it is only tracked.
    built_in: Whether it comes with redledger, rather than from the user's file.
    ratings: Who or what labelled its ratings and requirements.
    identifiers: What its identifiers were checked against.
    items: Number of items mapped, which may be a selection.
governance_evidence:
  comment: One row per target and framework item. It maps evidence, and is no finding of compliance.
  columns:
    target:
    framework: The framework's name.
    edition: The framework's edition.
    item_id: The item, such as MEASURE 2.7.
    framework_position: The framework's place in a report, from 1.
    position: The item's place in its framework, from 1.
    topic: What the item is about, in a few words that are not the official text.
    rating: "How much of it an evaluation can answer at best: direct, partial or none."
    status: "Whether evidence exists: out_of_scope, no_evidence, inconclusive, supported or partial."
    favourable: "What the evidence shows: favourable, unfavourable or unknown. Null if there is none, or it has no direction."
    requirements_present: The requirements that the run supplies.
    requirements_inconclusive: Those that it tried to supply, with too much missing.
    requirements_absent: Those that it does not hold.
    from_people: What people must supply, whatever the run holds.
    still_needed: That, followed by what this run lacks.
governance_links:
  comment: One row per target, framework item and requirement, with the evidence that supplies it.
  columns:
    target:
    framework: The framework's name.
    edition: The framework's edition.
    item_id: The item.
    position: The requirement's place in its item, from 1.
    requirement: The requirement, as the framework's file writes it.
    meaning: The requirement in words.
    state: present, inconclusive or absent.
    directed: Whether it asks for results, which can be good or bad, rather than for a record.
    favourable: favourable, unfavourable or unknown. Null if it is absent, or has no direction.
    evidence_table: The table that supplies it.
    tests: The tests that supply it. Empty for a record of the whole run.
    attempted: Planned attack trials that supply it. This and the other counts are null for a record.
    failed: Those that failed.
    inconclusive: Those whose evidence is missing.
    benign_attempted: Planned benign trials that supply it.
    benign_completed: Those that completed.
    benign_inconclusive: Those whose evidence is missing.
    query: SQL that shows the evidence in the warehouse.
governance_slices:
  comment: One row per group of a test's cases that supply the same requirements. Each case is in one group.
  columns:
    target:
    test:
    kind:
    layer:
    channel:
    complexity:
    terms: The terms of requirements that hold for these cases.
    cases:
    attempted:
    passed:
    failed:
    completed:
    not_completed:
    inconclusive:
    with_hit: Trials in which a deciding prohibited check fired.
