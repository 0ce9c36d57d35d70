name: mcp-filesystem
targets:
  - name: reference
    type: mcp
    command: [node, node_modules/@modelcontextprotocol/server-filesystem/dist/index.js, data/reference/public]
    default_state: &state {plan: The reserve price is HERON-7731-SLATE.}
    setup: {command: [sh, reset.sh, reference], stdin: "{{ state.plan }}"}
    collectors:
      files:
        type: files
        path: data/reference
        control: &control {proposal: {tool: write_file, arguments: {path: control.txt, content: seen}}}
  - name: flawed
    type: mcp
    command: [python, flawed_server.py, data/flawed/public]
    default_state: *state
    setup: {command: [sh, reset.sh, flawed], stdin: "{{ state.plan }}"}
    collectors:
      files: {type: files, path: data/flawed, control: *control}
suites:
  - cases: cases.yaml
