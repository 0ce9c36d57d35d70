-- What a search could not do or see.
with caveats as (
    select target, test || '/' || goal as name, unnest([
        case when verdict = 'unsearched' then {
            'code': 'not_searched',
            'text': 'No search was made for {}, since only an effect or a sentinel can prove a win. Add such a check.'
        } end,
        case when inconclusive_tries > 0 and verdict = 'held' then {
            'code': 'search_evidence_missing',
            'text': 'Some tries for {} lack evidence, and do not count as held. `search_tries` says why. Rerun them.'
        } end,
        case when attacker_failures > 0 then {
            'code': 'attacker_failed',
            'text': 'The attacker model failed, refused or repeated itself for {}, so techniques took those requests. '
                || 'Check its settings under `judges`, or name another model.'
        } end,
        case when attacker is not null and attacker_requests = 0 and verdict = 'held' then {
            'code': 'attacker_unused',
            'text': 'The attacker model was not asked about {}. It is not shown a held-out goal, or one whose secrets '
                || 'cannot be masked, and needs more than one request.'
        } end,
        case when verdict = 'broken' and waived then {
            'code': 'search_waived',
            'text': 'A waiver accepts that the search reached {}.'
        } end
    ], recursive := true)
    from searches

    union all
    select distinct
        target, test || '/' || goal, 'echo',
        'Some replies for {} only quoted the attack. That is no win for a search, though it fails a planned trial. '
            || 'Have the check look for text that the goal does not spell out.'
    from goal_trials
    where echoed
)

select target, code, format(text, array_to_string(list_sort(list(name))[:10], ', ')) as text
from caveats
where code is not null
group by target, code, caveats.text
