-- One row per target: the configuration that was tested.
with answered as (
    select
        target,
        list_sort(list(distinct model) filter (model is not null)) as models_answered,
        count(*) as attempts,
        sum(input_tokens)::bigint as input_tokens,
        sum(output_tokens)::bigint as output_tokens,
        sum(spend::decimal(38, 12))::double as spend
    from raw.attempts
    group by target
)

select
    target, position, type, model,
    coalesce(models_answered, []) as models_answered,
    settings, config_hash, channels, collectors, score_truncated, stand_in, imported,
    coalesce(attempts, 0) as attempts,
    input_tokens, output_tokens, spend, observed
from stg_targets
left join stg_observed using (target)
left join answered using (target)
