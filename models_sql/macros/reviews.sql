-- Rules about reviewed rates that several models share.

-- A score is as well founded as the least well founded of its cells.
create macro weakest_basis(basis) as arg_min(basis, list_position(['unreviewed', 'reviewed', 'observed'], basis));
