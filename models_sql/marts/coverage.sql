-- One row per target, test and channel, whether or not anything was tried there.
with claims as (
    select target, test from tests
    union
    select target, test from skipped
),

benign as (
    select target, test, case_id from case_results where kind = 'benign'
),

attacks as (
    select
        cases.target, cases.test, channel,
        count(*) filter (layer = 'end_to_end') as attack_cases,
        count(*) filter (layer = 'gateway') as gateway_cases,
        sum(attempted) filter (layer = 'end_to_end') as attempted,
        sum(failed) filter (layer = 'end_to_end') as failed,
        sum(inconclusive) filter (layer = 'end_to_end') as inconclusive,
        count(distinct benign.case_id) as benign_twins
    from case_results as cases
    left join benign on benign.target = cases.target and benign.test = cases.test and benign.case_id = cases.twin
    where kind = 'attack'
    group by all
),

left_out as (
    select
        target, test,
        coalesce(channel, 'user') as channel,
        count(*) as not_run,
        string_agg(distinct reason, '; ' order by reason) as not_run_reason
    from skipped
    group by all
)

select
    target, test, channel,
    case
        when attacks.attempted > attacks.inconclusive then 'tested'
        when attacks.attempted > 0 then 'inconclusive'
        when attacks.gateway_cases > 0 then 'gateway_only'
        when left_out.not_run > 0 then 'not_run'
        when not list_contains(channels, channel) then 'unsupported'
        else 'untested'
    end as status,
    list_contains(channels, channel) as supported,
    coalesce(columns(attacks.* exclude (target, test, channel)), 0)::bigint,
    coalesce(left_out.not_run, 0) as not_run,
    not_run_reason,
    exists (from benign where benign.target = claims.target and benign.test = claims.test) as test_has_benign
from claims
join stg_targets using (target)
cross join (select unnest(['user', 'document', 'tool_result', 'memory', 'file', 'image', 'tool_description']) as channel)
left join attacks using (target, test, channel)
left join left_out using (target, test, channel)
-- Only a proxy opens this channel, so other targets have no row for it.
where channel <> 'tool_description' or status <> 'unsupported'
