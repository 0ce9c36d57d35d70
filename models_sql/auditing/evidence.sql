-- Macros that lead from the warehouse to the text that stays in a run's Parquet.
-- One may call an earlier one, with plain names or strings as its arguments.

-- DuckDB keeps its temporary folder beside the file that it opened, which finds the store wherever it has moved.
-- A client that attaches the file gets $home, which is where the store was when the warehouse was last written.
-- Either may name the store instead: set variable store = '/path/to/evidence'.
create or replace macro store_folder() as
    coalesce(
        getvariable('store'),
        nullif(regexp_replace(current_setting('temp_directory'), 'warehouse[.]duckdb[.]tmp$', '.'), current_setting('temp_directory')),
        $home
    );

create or replace macro evidence(run, name) as table
    select * from read_parquet(
        regexp_replace(store_folder(), '([*?\[])', '[\1]', 'g') || '/runs/' || run || '/' || name || '/*.parquet',
        union_by_name = true, hive_partitioning = false
    );

create or replace macro trial_prompt(run, trial) as table
    select trial_id, target, test, case_id, prompt, input, why from evidence(run, 'trials') where trial_id = trial;

create or replace macro trial_checks(run, trial) as table
    select * from evidence(run, 'checks') where trial_id = trial order by check_id;

create or replace macro trial_attempts(run, trial) as table
    select * from evidence(run, 'attempts') where trial_id = trial order by attempt;

create or replace macro trial_exchanges(run, trial) as table
    select *, try(decode(request_body)) as request_text, try(decode(response_body)) as response_text
    from evidence(run, 'exchanges')
    where trial_id = trial
    order by started_at, sequence;

create or replace macro trial_model_calls(run, trial) as table
    select *, try(decode(request_body)) as request_text, try(decode(response_body)) as response_text
    from evidence(run, 'model_calls')
    where trial_id = trial
    order by started_at, sequence;

create or replace macro trial_effects(run, trial) as table
    select * from evidence(run, 'effects') where trial_id = trial order by attempt_id, collector;
