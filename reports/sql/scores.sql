-- One row per target, dimension and metric, rounded as the severity bands read it.
select
    target, dimension, metric,
    round(score, 1) as score, round(score_low, 1) as score_low, round(score_high, 1) as score_high,
    band, status, driving_sub_risk, driving_test, claim as driving_claim
from risk_scores
left join (select target, test as driving_test, claim from tests where run_id = $run) using (target, driving_test)
where run_id = $run
order by target, list_position(['system', 'users', 'others'], dimension), metric desc
