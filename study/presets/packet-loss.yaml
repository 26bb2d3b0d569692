# How packet loss hurts a handshake that spans many packets. The padded chain is as long as ML-DSA-65's: 18 kB.
name: packet-loss
arms:
  - tls13-x25519
  - tls13-mlkem
  - { id: large-chain, label: ML-KEM with an 18 kB chain, suite: tls13-mlkem, padding_kb: 14.8 }
method: fetch
control: tls13-x25519
lab:
  rtt_ms: 30
  loss_percent: [0, 1, 3, 5, 10]
  impressions: 120
  curve: { x: loss, metric: tls }
