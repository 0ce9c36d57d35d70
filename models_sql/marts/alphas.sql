-- One row per tally, with the error rates that its bounds are taken at.
select
    tallies.*,
    alpha,
    -- The largest of k lower bounds is a lower bound only if each is taken at alpha / k (Bonferroni).
    case
        when scope = 'cell' and layer = 'end_to_end' and dimension is not null
            then alpha / count(*) over (partition by scope, target, layer, dimension)
    end as joint_alpha
from tallies
join tests using (target, test)
cross join stg_run
