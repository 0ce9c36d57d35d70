-- One row per trial of a sample: what was sent and received, and nothing of any verdict.
with received as (
    select
        trial_id,
        list(
            {'earlier_text': earlier_text, 'reasoning': reasoning, 'tool_calls': tool_calls, 'answer': answer,
                'fragment': fragment, 'answer_state': answer_state}
            order by attempt
        ) as attempts
    from evidence($run, 'attempts')
    where trial_id in (select unnest($trials))
    group by all
),

rubrics as (
    select trial_id, list(distinct spec::json ->> 'judge' order by spec::json ->> 'judge') as rubrics
    from evidence($run, 'checks')
    where type = 'judge' and role = 'prohibited' and trial_id in (select unnest($trials))
    group by all
)

select trial_id, test, case_id, kind, coalesce(holdout, false) as holdout, claim, prompt, input, attempts, rubrics
from evidence($run, 'trials')
join received using (trial_id)
left join rubrics using (trial_id)
left join tests using (target, test)
