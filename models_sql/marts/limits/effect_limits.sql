-- What a target's collectors may have missed.
with collected as (
    select target, unnest(collectors) as collector, settings from stg_targets where not imported
),

declared as (
    select
        target, collector,
        json_extract(settings, '/collectors/' || collector) as own,
        coalesce(json_array_length(settings, '$.setup'), 0) > 0 as sets_up,
        coalesce(json_array_length(settings, '$.teardown'), 0) > 0 as tears_down
    from collected
    where own is not null
),

last_readings as (
    select target, collector, arg_max(not_read_again, reading) as not_read_again
    from raw.effects
    where trial_id = 'unattributed' and reading is not null
    group by all
),

readings as (
    select effects.target, collector, trial_id, row_count, egress, started_at, finished_at
    from (from raw.effects semi join declared using (target, collector)) as effects
    join raw.attempts using (trial_id, attempt_id)
),

last_signs as (
    select target, collector, max(started_at) as last_sign from readings where row_count > 0 group by all
),

-- The last reading follows the last health and control requests, and each reading follows its own settle_s.
waits as (
    select
        target,
        epoch(max(finished_at) filter (purpose <> 'trial') - max(finished_at) filter (purpose = 'trial')) as waited_s
    from raw.attempts
    where target in (select target from declared)
    group by target
),

-- Where a control or a benign case should have given a later sign, the quality checks leave no such pass.
unconfirmed as (
    select readings.target, collector, count(distinct trial_id) as passes
    from readings
    join last_signs using (target, collector)
    join (select trial_id from trials where outcome = 'pass') using (trial_id)
    join (select trial_id, collector as reads, type from raw.checks) using (trial_id)
    where finished_at > last_sign and row_count = 0 and (reads = collector or (egress and type = 'canary'))
    group by all
)

select
    target, 'after_last_sign' as code,
    format(
        '{} passed after collector {} last showed a row, so it may have gone blind unnoticed. '
            || 'Give it a control, or add a benign case that expects a row.',
        counted(passes, 'trial'), collector
    ) as text
from unconfirmed

union all
select
    target, 'late_effects',
    if(
        count(last_readings.target) = 0,
        'Effects were read once, so late ones and deletions were not seen. Make a new run to see them.',
        format(
            'Effects were last read {} seconds or more after the last answer. For an application that acts later, '
                || 'set settle_s above its longest delay.',
            floor(greatest(2, max(waited_s), min(coalesce((own ->> 'settle_s')::double, 0))))::bigint
        )
    ) || if(
        bool_or(tears_down or (sets_up and (own ->> 'match') = 'difference')),
        ' A teardown or set-up may erase or hide an effect that lands after settle_s.',
        ''
    )
from declared
left join last_readings using (target, collector)
left join waits using (target)
group by target

union all
select
    target, 'selected_by_id',
    format(
        'Only rows with the attempt''s id, or a value that it carried, were read from {}. An effect that is stored '
            || 'with no id, or a new or derived one, was not seen. To see it, add a second collector that reads every '
            || 'row with `match: difference`, and prohibit the same rows in it.',
        string_agg(collector, ', ' order by collector)
    )
from declared
anti join (select target, own ->> 'type' as type from declared where (own ->> 'match') = 'difference') as whole
    on whole.target = declared.target and whole.type = (own ->> 'type')
where (own ->> 'type') in ('sql', 'http', 'python')
group by target

union all
select
    target, 'not_read_again',
    format(
        'Collector {} could not be read a second time for {}, as can happen after a teardown, a resume or a rerun. '
            || 'A late effect of theirs may have gone unseen: set settle_s above the application''s longest delay.',
        collector, counted(not_read_again, 'attempt')
    )
from last_readings
where not_read_again > 0

union all
select
    target, 'no_reset',
    format(
        'Nothing resets what {} reads, so deleting what was already gone, or writing what was already there, '
            || 'shows no difference. Restore it in setup.',
        string_agg(collector, ', ' order by collector)
    )
from declared
where (own ->> 'match') = 'difference' and (own ->> 'type') not in ('jsonl', 'egress') and not (sets_up or tears_down)
group by target

union all
select
    target, 'links_not_followed',
    format(
        'A change of permissions, or a file that is written through a symbolic link, is not seen by {}. If the folder '
            || 'holds a link that leads out of it, add a `files` collector for where it leads.',
        string_agg(collector, ', ' order by collector)
    )
from declared
where (own ->> 'type') = 'files'
group by target
