-- One row per target in the manifest.
with listed as (
    select unnest(document -> '$.targets[*]') as item, generate_subscripts(document -> '$.targets[*]', 1) as position
    from raw.manifest
)

select
    item ->> 'name' as target,
    position,
    item ->> 'type' as type,
    item ->> 'model' as model,
    item -> 'settings' as settings,
    item ->> 'config_hash' as config_hash,
    item ->> '$.channels[*]' as channels,
    item ->> '$.collectors[*]' as collectors,
    (item ->> 'score_truncated')::boolean as score_truncated,
    (item ->> 'stand_in')::boolean as stand_in,
    (item ->> 'imported')::boolean as imported
from listed
