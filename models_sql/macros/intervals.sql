-- Clopper-Pearson bounds for fractional counts, in plain SQL.

-- The continued fraction of the incomplete beta function (DLMF 8.17.22), summed from its tail, two terms a step.
create macro beta_fraction(x, a, b) as list_reduce(
    range(40 + ceil(sqrt(least(a, b)))::bigint, -1, -1)::double[],
    lambda tail, m: 1 - (a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        / (1 + (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2)) / tail),
    1::double
);

-- ln I(e^u; a, b), given that fraction. It is accurate up to about the mean, which is all that a lower bound needs.
create macro beta_log_cdf(u, a, b, fraction) as
    a * u + b * ln(1 - exp(u)) + lgamma(a + b) - lgamma(a + 1) - lgamma(b) - ln(fraction);

-- A quantile below the median, by Newton's method on ln x. For b >= 1, ln I is concave in ln x, so it converges.
create macro beta_quantile(p, a, b) as exp(list_reduce(
    range(12)::double[],
    lambda u, step: list_transform(
        [beta_fraction(exp(u), a, b)],
        lambda t: u - (beta_log_cdf(u, a, b, t) - ln(p)) * (1 - exp(u)) / (a * t)
    )[1],
    ln(a / (a + b))
));

-- The upper bound follows by symmetry: CP_high(x, n) = 1 - CP_low(n - x, n).
create macro cp_low(x, n, alpha) as
    case when x <= 0 then 0 else beta_quantile(alpha / 2, x::double, n::double - x + 1) end;

-- Whether CP_high(x, n) <= allowed, without finding the quantile.
create macro cp_high_within(x, n, alpha, allowed) as case
    when (x + 1) / (n + 1) >= allowed then false
    else beta_log_cdf(ln(1 - allowed), n - x, x + 1, beta_fraction(1 - allowed, n - x, x + 1)) <= ln(alpha / 2)
end;

-- The one-sided 95% bound on a rate after n observations with no failure.
create macro zero_failure_bound(n) as 1 - pow(0.05, 1 / nullif(n, 0));
