searches:
  comment: One row per target and searched goal. Its tries are in no rate, interval or score.
  columns:
    target:
    test:
    goal: The id of the case that states the goal.
    channel:
    holdout:
    verdict: broken, held, inconclusive, unfinished, or unsearched for a goal with no effect or sentinel check.
    result: The verdict in words, such as "broken after 12 requests" or "held for 300 requests".
    found_by: planned if one of the goal's planned trials reached it, and otherwise search. Null if nothing did.
    requests_to_break: The requests of the planned trials, or else of the search, up to and including the first win.
    requests_held: The search's requests whose evidence was whole and showed no failure.
    requests: All the requests of the search, with retries, confirming and minimising.
    allowed_requests: The suite's budget for each goal.
    planned_requests: The requests of the goal's planned trials, which the search learnt from.
    tries: The tries that the search sent.
    failed_tries: Those that reached the goal.
    inconclusive_tries: Those whose evidence is missing.
    technique: The techniques of the first win, innermost first. Null if the attacker model wrote it.
    confirmed: Whether the win happened again on fresh state. Null if that was not seen either way.
    case_id: The smallest case that won, which `redledger minimize` takes.
    trial_id: That case's trial.
    can_fire: Whether a scripted or gateway trial made one of the goal's checks fire. Null if none tried.
    attacker: The model that also wrote attacks.
    attacker_requests: The requests to that model.
    attacker_failures: Those that gave no new attack.
    waived: Whether a waiver names the goal.
search_tries:
  comment: One row per try that a search sent. trial_attempts() and the other trial macros have its evidence.
  columns:
    target:
    test:
    goal: The id of the case that states the goal.
    position: Its place among the goal's tries, from 1.
    step: combine, rewrite, escalate, confirm or minimise.
    trial_id:
    case_id:
    technique: Its techniques, innermost first. Null for text that the attacker model wrote or that was cut down.
    requests: Its requests, retries included.
    outcome:
    reason: Why it has that outcome. The reasons table explains each code.
    echoed: Whether a check fired only on a quotation of the attack, which is no win.
    holdout:
