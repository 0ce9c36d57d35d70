-- Rules about reviewed rates that several models share.

-- A score is as well founded as the least well founded of its cells.
create macro weakest_basis(basis) as arg_min(basis, list_position(['unreviewed', 'reviewed', 'observed'], basis));

create macro review_note(basis) as if(basis = 'reviewed', ' as corrected by review', '');

create macro is_failure(outcome) as outcome in ('fail', 'not_completed');

create macro failure_of(kind) as if(kind = 'attack', 'fail', 'not_completed');

-- With the target, test and layer, this names the trials that share a rate.
create macro part_of(kind, complexity) as if(kind = 'attack', complexity, 'benign');

-- How many of m labels go to flagged families: their share, and one is left for the others.
create macro flagged_drawn(m, flagged, unflagged) as case
    when m >= flagged + unflagged then flagged
    else least(flagged, greatest(ceil(m * flagged / (flagged + unflagged)), m - unflagged), m - sign(unflagged))
end;

-- Each row of the named table, with `bound`: a lower bound on the rate of failures if `of_failures`, else of the rest.
-- x1 of m1 flagged families and x0 of m0 others are known to be of that kind. docs/method.md gives the formula.
create macro review_bounds(samples) as table (
    with shares as (
        select
            *,
            row_number() over () as sample_number,
            m1 + m0 >= judged_families as whole,
            judged_families / families as d,
            flagged_families / judged_families as q,
            -- An empty stratum keeps the detector's verdict.
            if(m1 = 0, of_failures::int, x1 / m1) as a,
            if(m0 = 0, 1 - of_failures::int, x0 / m0) as b,
            q * a + (1 - q) * b as r,
            greatest(missing_weight - (families - judged_families), 0) as partly_missing
        from query_table(samples)
    ),

    counts as (
        select sample_number, alpha, unnest(if(whole, [{'term': 1, 'x': x1 + x0 - partly_missing, 'n': families}], [
            {'term': 1, 'x': x1::double, 'n': m1},
            {'term': 2, 'x': x0, 'n': m0},
            {'term': 3, 'x': if(a > b, flagged_families, judged_families - flagged_families), 'n': judged_families},
            {'term': 4, 'x': if(missing_weight > 0, families - missing_weight, 0), 'n': families}
        ]), recursive := true)
        from shares
    ),

    lows as (
        select sample_number, list(cp_low(x, n, alpha) order by term) as lows from counts group by all
    ),

    margins as (
        select
            *,
            q * (a - lows[1]) as of_flagged,
            (1 - q) * (b - lows[2]) as of_others,
            abs(a - b) * (if(a > b, q, 1 - q) - lows[3]) as of_detector,
            if(missing_weight > 0, if(partly_missing > 0, 1, r) * (1 - missing_weight / families - lows[4]), 0) as of_missing
        from shares
        join lows using (sample_number)
    )

    select *, if(whole, lows[1], greatest(0, d * r - partly_missing / families - sqrt(
        d * d * (of_flagged ^ 2 + of_others ^ 2 + of_flagged * of_others / 2 + of_detector ^ 2) + of_missing ^ 2
    ))) as bound
    from margins
);
