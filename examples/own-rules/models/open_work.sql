-- One row per target and test: the trials that someone must look at.
select target, test, count(*) filter (outcome not in ('pass', 'completed')) as open_trials
from trials
group by all
