/**
 * Millions of hosts share far fewer configurations, so tables are worked out once for each kind of host. A kind is a
 * stored hash of some values, and a table can read no others. To read another, add a migration with a new hash.
 */
import { identifier } from "../../store/parameters.ts";

const columns = (names: string) => Object.fromEntries(names.split(/\s+/).map((name) => [name, name]));
const shared = columns("status chains.trusted chains.certificates.key chains.certificates.key_bits");

/** For each column of hashes, the SQL of the values that it covers, by the names that tables know them by. */
export const kinds = {
  handshake_kind: {
    ...shared,
    ...columns(`protocols suite_names exchanges authentications ciphers tls12_ciphers macs dhe_bits
      groups.protocol groups.name groups.kind hybrid order chacha20_exception preferred forward_secrecy weak_dh
      weak_ecdh key_reuse ocsp_stapling session_tickets ticket_hint_seconds intolerance fallback browser`),
  },
  chain_kind: {
    ...shared,
    ...columns(`chains.certificates.signature chains.complete chains.name_matches chains.problem chains.root
      chains.security_bits chains.authorities.key chains.authorities.key_bits chains.authorities.signature`),
    chain_kilobytes: "arrayMap(bytes -> intDiv(bytes, 1000), chains.bytes)",
  },
};
export type Kind = keyof typeof kinds;

/** A FROM clause with one row for each kind among the hosts of `{scan}` that meet `where`, and their number as `hosts`. */
export function kindsOfHosts(kind: Kind, where: string): string {
  const values = Object.entries(kinds[kind]).map(([name, sql]) =>
    name === sql ? identifier(name) : `${sql} AS ${name}`,
  );
  // A replaced row shows what its kind is as well as any, so only the count needs FINAL.
  return `FROM (SELECT ${kind}, ${values} FROM survey_hosts WHERE scan = {scan:String} LIMIT 1 BY ${kind}) AS examples
    JOIN (SELECT ${kind}, count() AS hosts FROM survey_hosts FINAL WHERE scan = {scan:String} AND ${where}
      GROUP BY ${kind}) AS counts USING ${kind}`;
}
