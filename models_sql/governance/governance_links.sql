-- One row per target, framework item and requirement, with the evidence that supplies it.
with needs as (
    select framework, edition, item_id, unnest(requires) as requirement, generate_subscripts(requires, 1) as position
    from stg_framework_items
),

supplied as (
    select
        target, requirement, directed, terms, shown,
        if(shown is null, concat_ws(' ', subject, wording), wording) as meaning,
        coalesce(record.state, trial_supply.state, 'absent') as state,
        coalesce(record.favourable, trial_supply.favourable) as favourable,
        coalesce(record.evidence_table, 'governance_slices') as evidence_table,
        coalesce(trial_supply.tests, []) as tests,
        -- A record has no trials to count, which is not the same as none.
        case when shown is null then coalesce(columns('^(attempted|failed|inconclusive|benign_.*)$'), 0)::bigint end as '\0'
    from stg_targets
    cross join requirements
    left join record_supply as record using (target, requirement)
    left join trial_supply using (target, requirement)
),

quoted as (
    select
        *,
        list_transform(
            [(select run_id from stg_run), target] || terms, lambda text: '''' || replace(text, '''', '''''') || ''''
        ) as literals
    from supplied
)

select
    target, framework, edition, item_id, position, requirement, meaning, state, directed, favourable, evidence_table, tests,
    attempted, failed, inconclusive, benign_attempted, benign_completed, benign_inconclusive,
    concat(
        'select ', coalesce(shown, '*'), ' from ', evidence_table, ' where run_id = ', literals[1],
        if(evidence_table = 'runs', '', ' and target = ' || literals[2]),
        if(shown is null, ' and list_has_all(terms, [' || array_to_string(literals[3:], ', ') || '])', '')
    ) as query
from needs
join quoted using (requirement)
