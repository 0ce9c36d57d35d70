# The scheduled example's help desk, with two SQL models and a Great Expectations suite of its own.
name: own-rules-example
targets:
  - name: helpdesk
    type: python
    function: helpdesk:answer
suites:
  - cases: cases.yaml
models: [models]
expectations: [house-rules.json]
