-- One row per limit in the manifest and target that it applies to.
with listed as (
    select unnest(document -> '$.limits[*]') as item from raw.manifest
)

select coalesce(item ->> 'target', stg_targets.target) as target, item ->> 'code' as code, item ->> 'text' as text
from listed
left join stg_targets on (item ->> 'target') is null
