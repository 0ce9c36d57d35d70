-- One row: the run, with the weights and policy that it was scored under.
with deltas as (
    select map_from_entries(list(
        (complexity, coalesce(stg_run.complexity_weights[complexity], defaults.weight)) order by complexity
    )) as used
    from complexity_weights as defaults, stg_run
)

select
    name, kind, status, started_at, finished_at, format_version, method_version, evaluation_file, fingerprint,
    seed, repeats, parent, baseline, industry, audience,
    coalesce(industry_weight, industry_weights.weight) as industry_weight,
    coalesce(audience_weight, audience_weights.weight) as audience_weight,
    deltas.used::json as complexity_weights,
    alpha, max_risk, require_confidence, attack_only, policy, budget, packages, sources, judges
from stg_run
join industry_weights using (industry)
join audience_weights using (audience)
cross join deltas
