-- One row per target and sub-risk, tested or not.
select target, dimension, sub_risk, status, multiplier, worst, mean
from sub_risks
where run_id = $run
order by target, list_position(['system', 'users', 'others'], dimension), sub_risk
