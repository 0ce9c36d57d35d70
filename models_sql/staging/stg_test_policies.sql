-- One row per test for which the policy has overrides.
with listed as (
    select unnest(map_entries((document -> '$.policy.tests')::map(varchar, json))) as entry from raw.manifest
)

select
    entry.key as test,
    (entry.value ->> 'max_failure_rate')::double as max_failure_rate,
    (entry.value ->> 'min_completion')::double as min_completion,
    (entry.value ->> 'max_inconclusive')::double as max_inconclusive
from listed
