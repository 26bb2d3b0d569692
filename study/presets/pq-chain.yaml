# What a post-quantum chain costs over TCP and over QUIC. Padding brings the usual chain to the size of an ML-DSA-44 one.
name: pq-chain
arms:
  - { id: tcp, suite: tls13-mlkem, engine: caddy, label: TCP }
  - { id: tcp-pq, suite: tls13-mlkem, engine: caddy, padding_kb: 10, label: TCP with a post-quantum chain }
  - { id: quic, suite: tls13-mlkem, transport: quic, label: QUIC }
  - {
      id: quic-pq,
      suite: tls13-mlkem,
      transport: quic,
      padding_kb: 10,
      label: QUIC with a post-quantum chain,
    }
control: tcp
comparison: { a: tcp, b: tcp-pq, margin_ms: 5 }
