-- One row per sampled cell: in each stratum, the trials drawn (m), known to have failed (x) and not known (k).
select
    target, test, layer, part,
    count(*) filter (flagged) as m1,
    count(*) filter (flagged and failure) as x1,
    count(*) filter (flagged and failure is null) as k1,
    count(*) filter (not flagged) as m0,
    count(*) filter (not flagged and failure) as x0,
    count(*) filter (not flagged and failure is null) as k0,
    count(*) filter (reviewable) as drawn,
    count(*) filter (reviewable and failure is not null) as labelled,
    count(*) filter (reviewable and failure is not null and by_person) as labelled_by_people,
    labelled > 0 or drawn = 0 as reviewed
from review_draws
group by target, test, layer, part
