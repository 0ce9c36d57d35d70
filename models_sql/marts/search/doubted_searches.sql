-- One row per searched goal with a try that may have reached it unseen.
-- Odd attacks often get no usable answer, which only keeps them from counting as held. Any other gap may hide a win.
with gaps as (
    select trial_id, reason from search_tries
    union all
    select trial_id, reason from raw.gaps where reason <> 'no_score'
    union all
    select trial_id, fault from raw.scores where fault <> 'no_score'
)

select target, test, goal, count(distinct trial_id) as tries, first(gaps.reason order by position, gaps.reason) as cause
from search_tries
join gaps using (trial_id)
where outcome = 'inconclusive' and gaps.reason not in (
    'not_sent', 'interrupted', 'setup_failed', 'timeout', 'slow_reply', 'connection_failed', 'connection_reset',
    'stream_cut', 'rate_limited', 'server_error', 'unauthorized', 'client_error', 'redirected', 'html_reply',
    'invalid_json', 'answer_missing', 'answer_not_text', 'target_error', 'empty_answer', 'truncated_answer',
    'payload_not_seen', 'block_unconfirmed', 'canned_answer', 'malformed_call'
)
group by all
