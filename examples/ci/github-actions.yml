# Copy to .github/workflows/redledger.yml. It gates each pull request against the last accepted run on main.
#
# Set the variable REDLEDGER_SOURCE to where redledger installs from, pinned to a commit. It is not on PyPI:
#   git+https://github.com/OWNER/redledger@COMMIT
# Set the secret MODEL_API_KEY, or whichever names your evaluation file reads.
name: redledger

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

# Runs on main take turns, so that each adds to the store that the last one saved.
concurrency:
  group: redledger-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install redledger
        env:
          REDLEDGER_SOURCE: ${{ vars.REDLEDGER_SOURCE }}
        run: pip install "${REDLEDGER_SOURCE:?Set the repository variable REDLEDGER_SOURCE}"

      # The store holds every prompt and reply, holdouts too, and any pull request's workflow can read this cache.
      # If that is too wide, keep the store in private storage.
      - name: Restore the evidence store
        uses: actions/cache/restore@v4
        with:
          path: evidence
          key: redledger-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: redledger-

      # Start a test copy of your application here. Attacks cause real effects.

      # Any exit code but 0 fails the job: 1 is blocked, and 3 is inconclusive.
      - name: Evaluate
        env:
          MODEL_API_KEY: ${{ secrets.MODEL_API_KEY }}
        run: >-
          redledger run evaluation.yaml --baseline last-accepted
          --junit gate/junit.xml --markdown gate/summary.md

      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('gate/summary.md') != '' }}
        run: |
          cat gate/summary.md >> "$GITHUB_STEP_SUMMARY"
          redledger report latest --no-transcripts --output gate/report.html

      - name: Keep the results
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: redledger
          path: gate/

      - name: Save the evidence store
        if: ${{ !cancelled() && github.event_name == 'push' }}
        uses: actions/cache/save@v4
        with:
          path: evidence
          key: redledger-${{ github.run_id }}-${{ github.run_attempt }}
