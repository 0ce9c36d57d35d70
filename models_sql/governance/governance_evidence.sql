-- One row per target and framework item. Its status says whether evidence exists, never whether it is good.
with gathered as (
    select
        target, framework, edition, item_id,
        list(requirement order by position) filter (state = 'present') as present,
        list(requirement order by position) filter (state = 'inconclusive') as inconclusive,
        list(requirement order by position) filter (state = 'absent') as absent,
        string_agg(meaning, '; ' order by position) filter (state = 'inconclusive') as to_settle,
        string_agg(meaning, '; ' order by position) filter (state = 'absent') as to_add,
        case
            when bool_or(favourable = 'unfavourable') then 'unfavourable'
            when count(favourable) = 0 then null
            when bool_or(favourable = 'unknown' or state = 'inconclusive' or (directed and state = 'absent')) then 'unknown'
            else 'favourable'
        end as favourable
    from governance_links
    group by all
)

select
    target, framework, edition, item_id, framework_position, items.position, topic, rating,
    case
        when rating = 'none' then 'out_of_scope'
        when present is null and inconclusive is null then 'no_evidence'
        when inconclusive is not null then 'inconclusive'
        when rating = 'direct' and absent is null then 'supported'
        else 'partial'
    end as status,
    favourable,
    coalesce(present, []) as requirements_present,
    coalesce(inconclusive, []) as requirements_inconclusive,
    coalesce(absent, []) as requirements_absent,
    from_people,
    concat_ws(
        ' ',
        if(regexp_matches(from_people, '[.!?]\s*$'), from_people, from_people || '.'),
        'Inconclusive in this run: ' || to_settle || '.',
        'Not in this run: ' || to_add || '.',
        if(stand_in and favourable is not null, 'A run with the real model in place of the stand-in.', null)
    ) as still_needed
from stg_framework_items as items
cross join stg_targets
left join gathered using (target, framework, edition, item_id)
