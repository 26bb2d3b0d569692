# Every kind of arm, with a curve along the chain's size and one along the body's.
name: every-kind
arms:
  - { id: tcp, label: TCP, suite: tls13-mlkem, engine: caddy, padding_kb: [0, 6, 16] }
  - { id: quic, label: QUIC, suite: tls13-mlkem, transport: quic, padding_kb: [0, 6] }
  - { id: resumed, suite: tls13-mlkem, engine: caddy, session: resumed }
  - { id: quic-0rtt, suite: tls13-mlkem, transport: quic, session: resumed }
  - { id: body, suite: tls13-mlkem, engine: caddy, payload_kb: 20 }
method: fetch
control: tcp-0kb
comparison: { a: tcp-0kb, b: quic-0kb, margin_ms: 2 }
