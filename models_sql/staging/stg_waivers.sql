-- One row per waiver and target that it names. One that names none is for every target.
with listed as (
    select
        unnest(document -> '$.policy.waivers[*]') as item,
        generate_subscripts(document -> '$.policy.waivers[*]', 1) as waiver
    from raw.manifest
)

select
    waiver,
    coalesce(item ->> 'target', stg_targets.target) as target,
    item ->> 'test' as test,
    item ->> 'case' as case_id,
    item ->> 'owner' as owner,
    item ->> 'reason' as reason,
    (item ->> 'expires')::date as expires,
    expires < (select timezone('UTC', started_at)::date from stg_run) as expired
from listed
left join stg_targets on (item ->> 'target') is null
