-- One row per target, reason and case with an inconclusive trial. The commonest reason comes first.
with cases as (
    select
        target, reason, test, case_id, kind,
        count(*) as trials,
        list(repeat order by repeat) as repeats,
        -- A detail can quote a reply.
        left(min(detail) filter ($transcripts and ($holdout or not holdout)), 300) as detail
    from trials
    where run_id = $run and outcome = 'inconclusive'
    group by all
)

select
    target, reason, test, case_id, repeats[:10] as repeats, trials, attempted, meaning,
    case
        when reason in ('judge_failed', 'pattern_timeout', 'language_not_covered') then repair
        when target in (select target from limits where run_id = $run and code = 'imported') then
            'These results were imported, so nothing can be sent again from here. Supply the missing result in the '
            || 'source file, or repeat the trial in the tool that made it. Then import the file again.'
        else repair
    end as repair,
    coalesce(sum(trials) filter (cases.kind = 'attack') over alike, 0) as attacks,
    coalesce(sum(trials) filter (cases.kind = 'benign') over alike, 0) as tasks,
    min(detail) over alike as example,
    greatest(count(*) over alike - $rows, 0) as left_out
from cases
join (select target, test, case_id, attempted from case_results where run_id = $run) using (target, test, case_id)
left join (from reasons where run_id = $run) using (reason)
window alike as (partition by target, reason)
qualify row_number() over (alike order by test, case_id) <= $rows
order by target, attacks + tasks desc, reason, test, case_id
