-- Collectors that the policy trusts without proof.
select
    target, 'unverified_collector' as code,
    format('The policy trusts collector {} without proof that it can see anything.', collector) as text
from stg_targets, (select unnest(unverified_collectors) as collector from stg_run)
where list_contains(collectors, collector) or imported or (collector = 'tool_calls' and (settings ->> 'tool_calls') is not null)
