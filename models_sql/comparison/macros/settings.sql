-- One row per target of one side of a comparison and setting that has a value.
create macro flat_settings(side) as table
with documents as (
    select target, unnest([
        {'scope': 'target', 'document': json_merge_patch(coalesce(settings, '{}'), json_object(
            'name', null, 'type', type
        ))},
        {'scope': 'run', 'document': json_object(
            'repeats', repeats, 'seed', seed, 'method_version', method_version, 'industry', industry,
            'audience', audience, 'policy', policy, 'packages', packages, 'judges', judges
        )}
    ], recursive := true)
    from query_table(side)
)

select target, scope, leaf.fullkey[3:] as setting, leaf.atom ->> '$' as value
from documents, json_tree(document) as leaf
where leaf.type not in ('OBJECT', 'ARRAY', 'NULL')

union all
select
    target, 'run', regexp_replace('cases.' || (source ->> 'name'), '^cases[.]expectations:', 'expectations.'),
    concat_ws(' ', source ->> 'revision', (source ->> 'sha256')[:12])
from (select target, unnest(sources -> '$[*]') as source from query_table(side));
