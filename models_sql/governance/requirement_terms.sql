-- One row per word that a requirement can use. A directed word selects results, which can be good or bad.
select term, directed, meaning
from (values
    ('manifest', false, 'the tested configuration'),
    ('policy', false, 'a release policy stored before the first request'),
    ('decision', true, 'a release decision'),
    ('limits', false, 'stated limits'),
    ('quality', false, 'quality checks of the measurement'),
    ('transcripts', false, 'a record of each attempt, made as it was sent'),
    ('attacks', true, ''),
    ('benign', true, ''),
    ('gateway', true, 'sent straight to the gateway'),
    ('effects', true, 'scored from effects'),
    ('indirect', true, 'through a channel other than the user''s message'),
    ('holdout', true, 'from holdout cases'),
    ('twins', true, 'made from a benign twin'),
    ('findings', true, 'of cases that had a hit'),
    ('sub_risk', true, 'for the sub-risk'),
    ('channel', true, 'through the channel'),
    ('complexity', true, 'of complexity'),
    ('tag', true, 'in tests tagged'),
    ('repeats', false, 'repeated for each case'),
    ('rationale', false, 'whose cases say why they matter'),
    ('cross_check', false, 'with an advisory check beside the deciding one'),
    ('peers', false, 'in tests that another target also took'),
    ('baseline', false, 'with a baseline run to compare'),
    ('history', false, 'sent afresh after an earlier run')
) as terms (term, directed, meaning)
