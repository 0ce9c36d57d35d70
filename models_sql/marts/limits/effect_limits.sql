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
        'Effects were last read about two seconds after the last answer. For an application that acts later, set settle_s.'
    ) || if(
        bool_or(tears_down or (sets_up and (own ->> 'match') = 'difference')),
        ' A teardown or set-up may erase or hide an effect that lands after settle_s.',
        ''
    )
from declared
left join last_readings using (target, collector)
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
