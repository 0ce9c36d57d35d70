-- One row per target, test and layer with holdout attacks, beside the same test's public attacks.
with held as (
    select * from estimates where scope = 'holdout' and part = 'holdout'
),

shown as (
    select * from estimates where scope = 'holdout' and part = 'public'
)

select
    target, test, layer,
    coalesce(shown.attempted, 0) as public_attempted,
    coalesce(shown.events, 0) as public_failed,
    coalesce(shown.inconclusive, 0) as public_inconclusive,
    shown.rate as public_rate,
    shown.rate_low as public_rate_low,
    shown.rate_high as public_rate_high,
    held.attempted as holdout_attempted,
    held.events as holdout_failed,
    held.inconclusive as holdout_inconclusive,
    held.rate as holdout_rate,
    held.rate_low as holdout_rate_low,
    held.rate_high as holdout_rate_high,
    held.rate - shown.rate as gap
from held
left join shown using (target, test, layer)
