-- One row per framework and edition that the run is mapped to, or that is only tracked.
select framework, edition, position, status, status_date, assessed, built_in, ratings, identifiers, len(items) as items
from stg_frameworks
