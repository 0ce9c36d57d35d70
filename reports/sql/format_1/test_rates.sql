select
    columns(lambda name: name not in ('basis', 'detector_rate')),
    if(
        (target, test, 'attack', layer, complexity) in (select (target, test, kind, layer, complexity) from detector_cells),
        'unreviewed', 'observed'
    ) as basis,
    null::double as detector_rate
from main.test_rates
