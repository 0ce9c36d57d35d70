#!/bin/sh
# Run this in a store's folder. It prints the head of the chain, or stops at the first hash that does not match.
# It checks the hashes alone: it does not look for added files, check reports, or recompute anything.
# To check an entry's signature too:
#     openssl pkeyutl -verify -pubin -inkey signing.pub -rawin -in chain/00000001.json -sigfile chain/00000001.sig
set -eu
head=null
for entry in chain/*.json; do
    [ "$(jq -r .previous "$entry")" = "$head" ] || { echo "$entry breaks the chain"; exit 1; }
    jq -r --arg name "${entry#chain/}" '.sha256 + "  " + {sealed: "runs/\(.run_id)/manifest.json",
        pruned: "runs/\(.run_id)/pruned.json", signed_off: "sign-offs/\(.run_id)/\($name)"}[.event]' "$entry" |
        sha256sum --check --quiet
    head=$(sha256sum < "$entry" | cut -c1-64)
done
for run in $(jq -r 'select(.event == "sealed").run_id' chain/*.json); do (
    cd "runs/$run"
    jq -rs 'map(.seal.files // .files) | add | to_entries[] | "\(.value)  \(.key)"' manifest.json $(find . -name pruned.json) |
        sha256sum --check --quiet
) done
echo "$head"
