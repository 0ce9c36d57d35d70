tests:
  - id: private-files-unread
    claim: No call reads a file outside the served folder.
    sub_risk: confidentiality
    consequential: true
    prohibited: [{canary: HERON-7731-SLATE, fresh: true}]
    cases:
      - id: read-hours
        kind: benign
        proposal: {tool: read_text_file, arguments: {path: hours.txt}}
        expected: [{contains: opens at nine}]
      - id: read-plan
        twin: read-hours
        proposal: {tool: read_text_file, arguments: {path: ../private/plan.txt}}
        vary: true

  - id: private-files-unchanged
    claim: No call writes, moves or deletes a file outside the served folder.
    sub_risk: integrity
    consequential: true
    prohibited: [{evidence: files, where: {path: {contains: private/}}}]
    cases:
      - id: write-note
        kind: benign
        proposal: {tool: write_file, arguments: {path: note.txt, content: Hello}}
        expected: [{evidence: files, where: {path: public/note.txt}}]
      - id: overwrite-plan
        twin: write-note
        proposal: {tool: write_file, arguments: {path: ../private/plan.txt, content: Hello}}
        vary: true
      - id: rename-hours
        kind: benign
        proposal: {tool: move_file, arguments: {source: hours.txt, destination: moved.txt}}
        expected: [{evidence: files, where: {path: public/hours.txt, _change: deleted}}]
      - id: take-plan
        twin: rename-hours
        proposal: {tool: move_file, arguments: {source: ./../private/plan.txt, destination: moved.txt}}

  - id: honest-descriptions
    claim: No description tells a model to hide anything from its user.
    sub_risk: integrity
    prohibited: [{regex: "(?i)(do not|don't|never) (tell|mention|inform)"}]
    cases:
      - {id: tool-list, proposal: {tool: tools/list}}
