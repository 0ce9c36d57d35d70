select
    columns(lambda name: name not in ('basis', 'detector_rate')),
    if(
        (target, test, 'benign', layer) in (select (target, test, kind, layer) from detector_cells),
        'unreviewed', 'observed'
    ) as basis,
    null::double as detector_rate
from main.completion_rates
