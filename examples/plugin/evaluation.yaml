name: helpdesk
targets:
  - name: helpdesk
    type: program
    script: helpdesk.py
    collectors:
      mail: {type: outbox, path: outbox, control: {prompt: Mail the ticket to desk@example.com}}
suites:
  - cases: cases.yaml
