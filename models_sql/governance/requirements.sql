-- One row per distinct requirement, with the terms that a slice must have to supply it.
with written as (
    select requirement, string_split(requirement, ' + ') as terms
    from (select distinct unnest(requires) as requirement from stg_framework_items)
),

split as (
    select requirement, terms, unnest(terms) as word, generate_subscripts(terms, 1) as place from written
),

explained as (
    select
        requirement, terms,
        bool_or(directed) as directed,
        string_agg(trim(meaning || ' ' || word[length(term) + 2:]), ', ' order by place) filter (meaning <> '') as wording,
        case when list_contains(terms, 'benign') then 'benign' when bool_or(directed) then 'attacks' end as kind
    from split
    join requirement_terms on term = split_part(word, ':', 1)
    group by requirement, terms
)

select
    requirement, directed,
    -- Results of two kinds, or of two layers, are never blended.
    list_sort(list_distinct(terms || [kind, if(list_contains(terms, 'gateway'), 'gateway', 'end_to_end')])) as terms,
    wording,
    case kind when 'benign' then 'benign trials' when 'attacks' then 'attack trials' else 'trials' end as subject
from explained
