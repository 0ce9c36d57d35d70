-- One row per framework item.
select
    framework, edition, framework_position,
    item.id as item_id,
    position,
    item.topic as topic,
    item.rating as rating,
    coalesce(item.requires, []) as requires,
    item.still_needed as from_people
from (
    select
        framework, edition,
        stg_frameworks.position as framework_position,
        unnest(items) as item,
        generate_subscripts(items, 1) as position
    from stg_frameworks
)
