-- One row per target and framework, with the count of its items in each status.
with counts as (
    select
        target, framework, edition,
        count(*) filter (status = 'supported') as supported,
        count(*) filter (status = 'partial') as partial,
        count(*) filter (status = 'inconclusive') as inconclusive,
        count(*) filter (status = 'no_evidence') as no_evidence,
        count(*) filter (status = 'out_of_scope') as out_of_scope,
        count(*) filter (favourable = 'unfavourable') as unfavourable
    from governance_evidence
    where run_id = $run
    group by all
)

select
    target, framework, edition, status, status_date, assessed, ratings, identifiers, items,
    supported, partial, inconclusive, no_evidence, out_of_scope, unfavourable
from frameworks
join (select run_id, target from targets) using (run_id)
left join counts using (target, framework, edition)
where run_id = $run
order by target, position
