-- One row per caveat on a target's result: those in the manifest, and those that the rows show.
-- Each model in limits/ gives `target, code, text`.
select target, code, text from stg_limits
union from check_limits
union from collector_limits
union from denial_limits
union from effect_limits
union from own_limits
union from proxy_limits
union from review_limits
union from scope_limits
union from search_limits
union from target_limits
union from test_limits
union from trial_limits
