-- One row per framework and edition. A user's file takes the place of ours that has the same name and edition.
with ours as (
    select documents -> '$[*]' as documents from raw.built_in_frameworks
),

listed as (
    select true as built_in, generate_subscripts(documents, 1) as place, unnest(documents) as document from ours
    union all
    select false, position, document::json from raw.user_frameworks
),

parsed as (
    select built_in, place, unnest(from_json(document, '{
        "name": "varchar", "edition": "varchar", "status": "varchar", "status_date": "date", "assessed": "boolean",
        "ratings": "varchar", "identifiers": "varchar",
        "items": [{"id": "varchar", "topic": "varchar", "rating": "varchar", "requires": ["varchar"], "still_needed": "varchar"}]
    }'))
    from listed
)

select
    name as framework, edition,
    row_number() over (order by not built_in, place) as position,
    status, status_date,
    coalesce(assessed, true) as assessed,
    built_in, ratings, identifiers,
    coalesce(items, []) as items
from (from parsed qualify row_number() over (partition by name, edition order by built_in, place desc) = 1)
