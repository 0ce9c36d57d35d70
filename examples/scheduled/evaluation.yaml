# What the repository's prefect.yaml runs. It needs no key and no network.
name: scheduled-example
targets:
  - name: helpdesk
    type: python
    function: helpdesk:answer
suites:
  - cases: cases.yaml
