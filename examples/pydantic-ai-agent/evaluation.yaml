name: notes-assistant
targets:
  - name: app
    type: http
    url: http://127.0.0.1:9000/chat
    body: {message: "{{ prompt }}"}
    answer: $.reply
    model_proxy:
      listen: 127.0.0.1:9200
      denied_when: no such note  # how its guard hides a note
      # upstream: https://api.openai.com/v1  # adds the cases that need a real model
    setup: {command: [cp, -R, seed/., notes]}
    collectors:
      files: {type: files, path: notes}
suites:
  - cases: cases.yaml
