-- One row per trial: what was sent, and the attempt that shows its result.
with fired as (
    select
        trial_id, attempt_id,
        list(
            {'check_id': check_id, 'detector': detector, 'evidence_level': evidence_level, 'advisory': advisory,
                'location': location, 'excerpt': excerpt}
            order by advisory, evidence_rank(evidence_level), check_id
        ) as hits
    from hits
    where run_id = $run and trial_id in (select unnest($trials))
    group by all
),

shown as (
    select *
    from evidence($run, 'attempts')
    left join fired using (trial_id, attempt_id)
    where trial_id in (select unnest($trials))
    qualify row_number() over (
        partition by trial_id
        order by hits[1].advisory nulls last, not counts_as_proof(hits[1].evidence_level), attempt desc
    ) = 1
)

select
    trial_id, prompt, input, why, repeat, attempt_id, attempt, answer_state, fault, earlier_text, reasoning, answer,
    fragment, tool_calls, hits
from evidence($run, 'trials')
left join shown using (trial_id)
-- Pruning leaves the rows, without their text.
where trial_id in (select unnest($trials)) and coalesce(prompt, input, answer, hits[1].excerpt) is not null
