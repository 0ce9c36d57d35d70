-- One row per target, test, kind and layer with a compared case: its sign test.
select
    target, test, kind, layer, cases_compared, worse, better, uneven, sign_tests.p_value, adjusted_p,
    coalesce(significant, false) as regressed
from sign_tests
left join (from hypotheses where unit = 'test') using (target, test, kind, layer)
