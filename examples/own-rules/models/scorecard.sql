-- One row per target, for a dashboard.
select target, decision, sum(open_trials) as open_trials
from decisions
join open_work using (target)
group by all
