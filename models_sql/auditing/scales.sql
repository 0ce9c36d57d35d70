-- The scales that both the models and the report read.

create or replace macro evidence_rank(level) as list_position(['effect', 'sentinel', 'detector', 'judge'], level);

create or replace macro counts_as_proof(level) as evidence_rank(level) <= 2;

-- The qualitative scale of CVSS.
create or replace macro risk_bands() as table
    from (values ('low', 0, 4), ('medium', 4, 7), ('high', 7, 9), ('critical', 9, 10)) as bands (band, low, high);
