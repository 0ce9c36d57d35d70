-- One row per built-in case or test that its target cannot take. These are in no denominator.
select target, test, case_id, kind, channel, reason from raw.skipped
