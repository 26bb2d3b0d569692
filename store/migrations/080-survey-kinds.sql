-- Hosts that agree in all that a report reads are of one kind, and a report works out each kind once.
-- survey/report/kinds.ts lists the same values. Outside a tuple or an array, a null would make the hash null.
-- Earlier rows get their kinds as they are read.
ALTER TABLE survey_hosts
  ADD COLUMN IF NOT EXISTS handshake_kind UInt64 MATERIALIZED cityHash64(
    status, chains.trusted, chains.certificates.key, protocols, suite_names, exchanges, authentications, ciphers,
    tls12_ciphers, macs, dhe_bits, groups.protocol, groups.name, groups.kind, hybrid, `order`, chacha20_exception,
    forward_secrecy, weak_dh, weak_ecdh, key_reuse, ocsp_stapling, session_tickets, intolerance, fallback,
    chains.certificates.key_bits, preferred, browser, tuple(ticket_hint_seconds)),
  ADD COLUMN IF NOT EXISTS chain_kind UInt64 MATERIALIZED cityHash64(
    status, chains.trusted, chains.certificates.key, chains.certificates.signature, chains.complete,
    chains.name_matches, chains.authorities.key, chains.authorities.signature,
    arrayMap(bytes -> intDiv(bytes, 1000), chains.bytes),
    chains.certificates.key_bits, chains.authorities.key_bits, chains.problem, chains.root, chains.security_bits);
