-- One row per target and rule that stood in its way, with the first of its reasons in full.
with shown as (
    select
        target, position, decision, category, code, repair,
        -- What a quality check found can quote a reply.
        case
            when $transcripts and ($holdout or not exists (from case_results where run_id = $run and holdout)) then text
            else split_part(text, ' Found: ', 1)
        end as text
    from decision_reasons
    where run_id = $run
)

select
    target, decision, category, code, repair,
    list(text order by position)[:$lines] as texts,
    greatest(count(*) - $lines, 0) as left_out
from shown
group by target, decision, category, code, repair
order by target, min(position)
