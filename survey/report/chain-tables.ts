/** Cipherscan's statistics of certificates and trust chains. They count hosts, some of which have two chains. */
import { ofLeaves } from "./paper-tables.ts";
import type { TableDefinition } from "./table.ts";

export const TRUSTED = "has(chains.trusted, 'yes')";
const WITH_CHAIN: TableDefinition["base"] = ["notEmpty(chains.trusted)", "hosts that sent a chain"];
const WITH_TRUST: TableDefinition["base"] = [TRUSTED, "hosts with a trusted chain"];

const ofTrusted = (values: string) =>
  `arrayFilter((each, trusted) -> trusted = 'yes', ${values}, chains.trusted)`;
const keyNames = (keys: string, bits: string) =>
  `arrayMap((key, bits) -> concat(key, ifNull(concat(' ', toString(bits)), '')), ${keys}, ${bits})`;
const ofAuthorities = (field: string) => `arrayFlatten(${ofTrusted(`chains.authorities.${field}`)})`;
const anyChain = (condition: string) =>
  `arrayExists((trusted, complete) -> ${condition}, chains.trusted, chains.complete)`;

export const chainTables: TableDefinition[] = [
  {
    name: "certificate-keys",
    title: "Certificate keys",
    base: WITH_CHAIN,
    labels: keyNames(ofLeaves("key"), ofLeaves("key_bits")),
    rows: { "Both RSA and ECDSA": `hasAll(${ofLeaves("key")}, ['RSA', 'ECDSA'])` },
  },
  {
    name: "certificate-signatures",
    title: "Certificate signatures",
    base: WITH_CHAIN,
    labels: ofLeaves("signature"),
  },
  {
    name: "chains",
    title: "Chains as sent",
    base: WITH_CHAIN,
    rows: {
      "Complete and trusted": TRUSTED,
      Incomplete: anyChain("complete = 'no'"),
      "Untrusted for another reason": anyChain("trusted = 'no' AND complete != 'no'"),
      Unknown: anyChain("trusted = 'unknown'"),
      "For another name": "has(chains.name_matches, 'no')",
    },
  },
  {
    name: "chain-problems",
    title: "Why chains are not trusted",
    base: ["has(chains.trusted, 'no')", "hosts with an untrusted chain"],
    labels: "arrayMap(each -> replaceAll(each, '_', ' '), chains.problem)",
  },
  {
    name: "chain-length",
    title: "Length of trusted chains, with the root",
    base: WITH_TRUST,
    labels: ofTrusted("arrayMap(each -> length(each) + 1, chains.authorities.key)"),
    sorted: true,
  },
  {
    name: "chain-bytes",
    title: "Size of chains as sent, in bytes",
    base: WITH_CHAIN,
    labels:
      "arrayMap(each -> concat(toString(each * 1000), '–', toString(each * 1000 + 999)), chain_kilobytes)",
    sorted: true,
  },
  {
    name: "authority-keys",
    title: "Keys of authorities in trusted chains",
    base: WITH_TRUST,
    labels: keyNames(ofAuthorities("key"), ofAuthorities("key_bits")),
  },
  {
    name: "authority-signatures",
    title: "Signatures on intermediates in trusted chains",
    base: WITH_TRUST,
    labels: `arrayFlatten(arrayMap(each -> arrayPopBack(each), ${ofTrusted("chains.authorities.signature")}))`,
  },
  {
    name: "security-level",
    title: "Effective security of trusted chains, in bits",
    base: WITH_TRUST,
    labels: ofTrusted("chains.security_bits"),
    sorted: true,
  },
  { name: "roots", title: "Root authorities", base: WITH_TRUST, labels: ofTrusted("chains.root") },
];
