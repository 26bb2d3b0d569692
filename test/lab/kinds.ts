/** The kinds of connection whose round trips are known. */

const QUIC = "transport: quic, suite: tls13-mlkem";
const TCP = "suite: tls13-x25519";

// Each arm's settings, and its round trips to the end of the connection and to the first byte.
// An arm's name gives its chain's size in kB. The chain is a padded leaf, as checking a full one takes several ms.
export const table: Record<string, [settings: string, connect: number | null, firstByte: number]> = {
  "tcp-12": [`${TCP}, padding_kb: 11.5`, 2, 3],
  "tcp-14": [`${TCP}, padding_kb: 13.5`, 3, 4],
  "tcp-14-resumed": [`${TCP}, padding_kb: 13.5, session: resumed`, 2, 3],
  "quic-5": [`${QUIC}, padding_kb: 4.5`, 1, 2],
  "quic-6": [`${QUIC}, padding_kb: 5.5`, 2, 3],
  "quic-20": [`${QUIC}, padding_kb: 19.5`, 2, 3],
  // With 0-RTT nothing waits for the handshake, and browsers differ on when it ends.
  "quic-8-resumed": [`${QUIC}, padding_kb: 7.5, session: resumed`, null, 1],
};

const arms = Object.entries(table).map(([id, [settings]]) => `{ id: ${id}, chain: leaf-only, ${settings} }`);
export const kindsStudy = `name: kinds\ncontrol: none\ncold_probes: false\ntimeout_ms: 1500\narms: [${arms}]`;
