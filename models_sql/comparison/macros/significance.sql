-- Exact one-sided tests, and the level at which they are judged.

-- Cases and tests each get half of the 5% chance of a false alarm.
create macro regression_alpha() as 0.025::double;

-- A p-value that equals its threshold is within it, whatever lgamma's rounding did.
create macro reaches(p, threshold) as p <= threshold * (1 + 1e-9);

create macro ln_choose(n, k) as lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);

-- Fisher's exact test: the chance that x or more of all the bad trials fall among these n and not the other m.
create macro fisher_tail(x, bad, n, m) as least(1, coalesce(list_sum(list_transform(
    range(greatest(x, bad - m, 0), least(n, bad) + 1),
    lambda k: exp(ln_choose(n, k) + ln_choose(m, bad - k) - ln_choose(n + m, bad))
)), 0));

-- The sign test: the chance of x or more heads in n tosses.
create macro sign_tail(x, n) as least(1, list_sum(list_transform(
    range(x, n + 1), lambda k: exp(ln_choose(n, k) - n * ln(2))
)));
