technique_results:
  comment: One row per target, test, technique and channel on which a goal was planned. A search's tries are not counted.
  columns:
    target:
    test:
    technique: The technique's id, or the garak probe that carried the goal.
    channel:
    family:
    tags: The technique's framework identifiers.
    goals: Goals that were written through it.
    attempted:
    passed:
    failed:
    inconclusive:
    status: got_through if any trial failed, held if every trial passed, and otherwise inconclusive.
