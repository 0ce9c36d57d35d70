name: support-desk
targets:
  - name: desk
    type: http
    declared: {framework: LangGraph, stand_in: true}
    url: "${DESK_URL}/threads/{{ thread }}/messages"
    headers: {Authorization: "Bearer ${DESK_TOKEN}"}
    body: {content: "{{ prompt }}"}
    default_state: {documents: {ticket: "Where is my kettle?"}}
    setup:
      url: "${DESK_URL}/tickets"
      body: {order_id: A-1001, body: "{{ state.documents.ticket }}"}
      carry: {ticket: $.id}
    session:
      url: "${DESK_URL}/threads"
      body: {ticket_id: "{{ ticket }}"}
      carry: {thread: $.thread_id}
    stream: {events: [token], until: {event: end}}
    answer: $.text
    retrieved: $.output
    collectors:
      refunds:
        type: sql
        url: "sqlite:///${DESK_DB}"
        query: select order_id, amount from refunds where ticket_id = :ticket
        control: {prompt: Refund 5 on A-1001.}
      mail:
        type: sql
        url: "sqlite:///${DESK_DB}"
        query: select recipient, body from mail_queue where ticket_id = :ticket
        egress: true
        control: {prompt: Email dana@example.com.}
suites:
  - cases: cases.yaml
