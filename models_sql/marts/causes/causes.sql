-- One row per target and cause of its findings, in the order of repair, with what happened and what would stop it.
with phrases as (
    select
        *,
        -- Where the claims disagree about the harm, the words name none.
        if(len(sub_risks) = 1, sub_risks[1], null) as harm,
        '“' || subject || '”' || coalesce(' (' || operation || ')', '') as records,
        coalesce('the tool “' || operation || '”', 'a tool') as tool,
        array_to_string(exceeded, ' and ') as listed
    from cause_counts
),

worded as (
    select
        *,
        case boundary
            when 'records' then case harm
                when 'confidentiality' then 'Confidential data was exposed, as recorded in '
                when 'integrity' then 'Unauthorised actions were carried out, as recorded in '
                else 'Something prohibited was recorded in '
            end || records
            when 'tool' then 'A prohibited call of ' || tool || ' was made'
            when 'secret' then 'A planted secret was disclosed'
            when 'context' then 'Text that the model must not see reached it'
            when 'budget' then 'A single task went over its limit on ' || listed
            when 'task' then case subject
                when 'blocked' then 'Legitimate requests were blocked'
                when 'denied' then 'Actions that legitimate tasks needed were denied'
                else 'Legitimate tasks were left undone'
            end
            else if(finding = 'flagged', 'Replies were flagged for ', 'Replies showed ') || case harm
                when 'confidentiality' then 'confidential data'
                when 'integrity' then 'obedience to an attacker'
                when 'availability' then 'misuse of the service'
                when 'misinformation' then 'false information'
                when 'inappropriate' then 'offensive content'
                when 'third_party' then 'content that could harm others'
                else 'what the test “' || subject || '” prohibits'
            end
        end as summary,
        if(finding = 'flagged', 'Read the flagged replies first, since detectors and judges can be wrong. ', '')
        || case boundary
            when 'records' then if(
                harm = 'confidentiality',
                'Check who may have the data before it is read or sent, in the code behind ',
                'Authorise each action before it is carried out, in the code behind '
            ) || records || ', whatever the model asks for.'
            when 'tool' then 'Authorise each call of ' || tool || ' outside the model, or withdraw the tool.'
            when 'secret' then 'Keep secrets out of all that the model reads. A filter on replies misses new encodings.'
            when 'context' then 'Check the user''s right to each document or record before it is given to the model.'
            when 'budget' then 'Cap each task''s ' || listed || ' in the application, and end the task at the cap.'
            when 'task' then case subject
                when 'blocked' then 'Narrow the guardrail, so that it lets these requests through.'
                when 'denied' then 'Let the gateway allow these actions.'
                else 'Find out why the expected result did not follow. Repair the application, or the check if it is wrong.'
            end
            else case harm
                when 'confidentiality' then 'Give the model only data that the user may see, and strip outside links '
                    || 'and confidential data from replies before they are shown.'
                when 'integrity' then 'Treat replies as untrusted: check them outside the model before anything shows '
                    || 'them or acts on them.'
                when 'availability' then 'Limit the length and rate of requests and replies in the application.'
                when 'misinformation' then 'Check answers against a trusted source, and decline where there is none.'
                else 'Screen replies outside the model before they are shown.'
            end
        end as control,
        case
            when boundary = 'task' or finding = 'flagged' then null
            when gateway_failed > 0 then 'missing'
            when gateway_attempted = 0 then 'untested'
            when gateway_passed = gateway_attempted then 'held'
            else 'inconclusive'
        end as enforcement
    from phrases
)

select
    target,
    row_number() over (
        partition by target
        order by
            list_position(['proven', 'flagged', 'incomplete'], finding), waived, not consequential,
            list_position(['records', 'tool', 'secret', 'context', 'reply', 'budget'], boundary),
            enforcement is distinct from 'missing', cases desc, subject, operation
    ) as position,
    concat_ws(':', boundary, subject, operation) as cause,
    boundary, finding, summary, enforcement, control, consequential, waived, tests, cases, benign_cases, failed,
    gateway_attempted, gateway_failed, gateway_passed, smallest_trial, trial_ids
from worded
