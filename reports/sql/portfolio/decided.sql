-- One row per run and target, with the highest of each score over the three dimensions.
with scores as (
    -- Format 1 has no `basis`.
    from risk_scores union all by name (select null::varchar as basis limit 0)
),

highest as (
    select
        run_id, target,
        first({'score': score, 'band': band, 'dimension': dimension} order by score desc, dimension)
            filter (metric = 'R_d' and score is not null) as worst,
        first({'score': score, 'band': band, 'dimension': dimension} order by score desc, dimension)
            filter (metric = 'R*_d' and score is not null) as average,
        bool_or(status = 'inconclusive') as in_doubt,
        bool_or(status in ('partial', 'untested')) as partial,
        coalesce(bool_or(basis = 'unreviewed'), false) as unreviewed
    from scores
    group by all
)

select run_id, target, name, status, decision, highest.* exclude (run_id, target)
from runs
join decisions using (run_id)
left join highest using (run_id, target)
order by run_id, target
