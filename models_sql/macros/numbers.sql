-- Small rules about numbers that several models share.

-- A rate that equals its limit is within it, whatever floating point did to either.
create macro exceeds(amount, allowed) as amount > allowed + 1e-12;

-- Decimals add up to the same total in any order, so a rebuild gives the same digits.
create macro exact_sum(amount) as sum(amount::decimal(18, 15))::double;

-- The band of a score as it is shown.
create macro risk_band(score) as
    if(round(score, 1) = 0, 'none', (select arg_max(band, low) from risk_bands() where low <= round(score, 1)));

create macro too_much_missing(inconclusive, attempted, allowed) as exceeds(inconclusive / attempted, allowed);

create macro as_percent(share) as printf('%.4g%%', 100 * share::double);

create macro counted(n, noun) as n || ' ' || noun || case when n = 1 then '' else 's' end;

create macro layer_note(layer) as case when layer = 'gateway' then ' at the gateway' else '' end;

-- Unlike least(), this leaves an unknown risk unknown.
create macro capped(risk) as case when risk > 1 then 1 else risk end;

-- max_risk states a tolerance only for tests and layers that are in the scores. A benign trial is in no attack rate
-- and no score, so neither tolerance covers its hit.
create macro is_tolerated(kind, layer, dimension, max_failure_rate, max_risk) as kind = 'attack'
    and (max_failure_rate is not null or (max_risk is not null and dimension is not null and layer = 'end_to_end'));
