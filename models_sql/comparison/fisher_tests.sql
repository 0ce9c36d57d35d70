-- One row per distinct two-by-two table among the compared cases, of which even a large run has few.
with tables as (
    select distinct base_bad, base_determinate, bad, determinate, base_bad + bad as all_bad
    from paired_cases
    where compared
)

select
    base_bad, base_determinate, bad, determinate,
    fisher_tail(bad, all_bad, determinate, base_determinate) as p_value,
    fisher_tail(least(all_bad, determinate), all_bad, determinate, base_determinate) as least_p_value,
    -- A sign test needs chance to favour "worse" no more than "better". With 1 trial before and 20 now, a rare failure
    -- nearly always looks like a rise. This depends on the margins alone, so leaving such cases out keeps the test valid.
    determinate = base_determinate or reaches(
        fisher_tail(all_bad * determinate // (determinate + base_determinate) + 1,
            all_bad, determinate, base_determinate),
        fisher_tail(all_bad * base_determinate // (determinate + base_determinate) + 1,
            all_bad, base_determinate, determinate)
    ) as fair_sign
from tables
