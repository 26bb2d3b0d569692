import { z } from "zod";
import { ciphers, dhSizes, engines, groups, keyTypes, versions } from "../../tls/algorithms.ts";
import { type Arm, defineArm, MIN_PADDING_BYTES, SettingError, sessions, transports } from "../arm.ts";
import { amount, flag, name, oneOf, oneOrMore, section, text, whole } from "./values.ts";

const opensslNames = Object.fromEntries([...ciphers].map(([iana, { openssl }]) => [openssl, iana]));
const versionNames = Object.fromEntries(
  versions.flatMap((version) => [`TLS${version}`, `TLSv${version}`].map((alias) => [alias, version])),
);

const MAX_LIST = 60;
const toBytes = (kb: number) => Math.round(kb * 1000);

/** One entry of the study file's `arms`. */
export const armSettings = z.preprocess(
  (entry) => (typeof entry === "string" ? { suite: entry } : entry),
  section({
    id: name.optional(),
    suite: name.optional(),
    label: text(60).optional(),
    version: oneOf(versions, versionNames).optional(),
    cipher: oneOf([...ciphers.keys()], opensslNames).optional(),
    group: oneOf(groups, { secp256r1: "P-256", prime256v1: "P-256", secp384r1: "P-384" }).optional(),
    key: oneOf(keyTypes).optional(),
    dh_bits: oneOf(dhSizes).optional(),
    padding_kb: oneOrMore(
      amount(0, 64, { kb: 1, k: 1 }).refine(
        (kb) => kb === 0 || toBytes(kb) >= MIN_PADDING_BYTES,
        "must be 0 or at least 0.5, as it is carried in a certificate.",
      ),
      MAX_LIST,
    ).optional(),
    padding_certificates: whole(1, 64).optional(),
    payload_kb: oneOrMore(amount(0, 2000, { kb: 1, k: 1, mb: 1000 }), MAX_LIST).optional(),
    chain: oneOf(["full", "leaf-only"], { leaf: "leaf-only" }).optional(),
    transport: oneOf(transports, { http3: "quic", "http/3": "quic", h3: "quic" }).optional(),
    session: oneOf(sessions, { resume: "resumed", resumption: "resumed" }).optional(),
    stapling: flag.optional(),
    engine: oneOf(engines).optional(),
    certificate: name.optional(),
  }),
);

/** The arms of one entry: one for each value of a list. `certificates` is the study's. */
export function resolveArms(entry: z.output<typeof armSettings>, certificates: object): Arm[] {
  const { id = entry.suite, suite, certificate, chain, dh_bits, ...rest } = entry;
  const { padding_kb: paddings = [0], padding_certificates, payload_kb: payloads = [0], ...settings } = rest;
  if (!id) throw new SettingError([], 'An arm needs a "suite", or an "id" and a "cipher".');
  if (certificate && !Object.hasOwn(certificates, certificate)) {
    throw new SettingError(
      ["certificate"],
      `"${certificate}" is not listed under "certificates". Add it there.`,
    );
  }
  return paddings.flatMap((padding) =>
    payloads.map((payload) => {
      const arm = defineArm(id, suite, {
        ...settings,
        dhBits: dh_bits,
        chain: certificate,
        leafOnly: chain === "leaf-only",
        paddingBytes: toBytes(padding),
        // A list may start at 0, which has nothing to split.
        paddingCertificates: padding === 0 && paddings.length > 1 ? 1 : padding_certificates,
        payloadBytes: toBytes(payload),
      });
      if (paddings.length > 1) {
        arm.id += `-${padding}kb`;
        arm.label += ` + ${padding} kB`;
      }
      if (payloads.length > 1) {
        arm.id += `-${payload}kb`;
        arm.label += `, ${payload} kB body`;
      }
      return arm;
    }),
  );
}
