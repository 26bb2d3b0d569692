import { createHash } from "node:crypto";
import {
  type Cipher,
  cipherNamed,
  type Engine,
  isHybrid,
  type KeyType,
  keyFamily,
} from "../tls/algorithms.ts";
import { type Suite, suites } from "./suites.ts";

export const transports = ["tcp", "quic"] as const;
export type Transport = (typeof transports)[number];
export const sessions = ["full", "resumed"] as const;
export type Session = (typeof sessions)[number];
/** A certificate with no filler takes nearly this much. */
export const MIN_PADDING_BYTES = 500;

/** A suite as one study serves it, under the id that results carry in their `suite` column. */
export interface Arm extends Suite {
  id: string;
  /** Bytes of incompressible filler added to the certificate chain. */
  paddingBytes: number;
  /** How many certificates carry that filler. */
  paddingCertificates: number;
  /** The intermediate certificates are not sent. */
  leafOnly: boolean;
  transport: Transport;
  session: Session;
  /** The size of the response's body, where it is more than the probe page. */
  payloadBytes: number;
  stapling: boolean;
  engine: Engine;
  /** Names the certificate chain: an entry of the study's `certificates`, or else the key type. */
  chain: string;
  /** A hash of all that shapes the handshake. Arms with the same definition share a listener. */
  definition: string;
  /** The study's `quic_timeout_ms`, if it sets one. Like the other time-out, it is no part of the definition. */
  quicTimeoutMs?: number;
}

export type ArmSettings = Partial<Omit<Arm, "id" | "definition" | "quicTimeoutMs">>;

/** A fault in one setting, which the study loader traces to its line. */
export class SettingError extends Error {
  readonly path: PropertyKey[];
  constructor(path: PropertyKey[], message: string) {
    super(message);
    this.path = path;
  }
}

const defaultKeys = { rsa: "rsa-2048", ecdsa: "ecdsa-p256", dsa: "dsa-2048", "ml-dsa": "ml-dsa-44" } as const;

/** These enter a definition only where they differ, so that a new setting leaves stored definitions as they are. */
const usual = {
  transport: "tcp",
  session: "full",
  payloadBytes: 0,
  leafOnly: false,
  paddingCertificates: 1,
} as const satisfies ArmSettings;

/** Builds an arm from a catalogue suite and changes to it. Throws if the result cannot be pinned. */
export function defineArm(id: string, suiteId: string | undefined, settings: ArmSettings = {}): Arm {
  const base = suiteId === undefined ? undefined : suites.get(suiteId);
  if (suiteId !== undefined && !base) {
    throw new SettingError(
      ["suite"],
      `"${suiteId}" is not a suite. Use one of: ${[...suites.keys()].join(", ")}.`,
    );
  }
  const cipherName =
    settings.cipher ?? base?.cipher ?? (settings.version === "1.3" ? "TLS_AES_128_GCM_SHA256" : undefined);
  if (!cipherName) throw new SettingError([], `Arm "${id}" needs a "suite" to start from, or a "cipher".`);
  const cipher = cipherNamed(cipherName);
  const usesGroup = cipher.version === "1.3" || cipher.exchange === "ecdhe";
  const key = settings.key ?? inheritedKey(cipher, base);
  const handshake = {
    version: settings.version ?? cipher.version,
    cipher: cipherName,
    key,
    group: settings.group ?? (usesGroup ? (base?.group ?? "X25519") : undefined),
    dhBits: settings.dhBits ?? (cipher.exchange === "dhe" ? (base?.dhBits ?? 2048) : undefined),
    paddingBytes: settings.paddingBytes ?? 0,
    stapling: settings.stapling ?? false,
    engine: settings.engine ?? (settings.transport === "quic" ? "caddy" : "node"),
    chain: settings.chain ?? key,
  };
  const changed = Object.fromEntries(
    Object.entries(usual).flatMap(([name, value]) => {
      const given = settings[name as keyof typeof usual] ?? value;
      return given === value ? [] : [[name, given]];
    }),
  );
  const described = JSON.stringify({ ...handshake, ...changed });
  const definition = createHash("sha256").update(described).digest("hex").slice(0, 8);
  const label = settings.label ?? (base && id === suiteId ? base.label : id);
  const arm = { id, label, ...handshake, ...usual, ...changed, definition };
  const fault = inconsistency(arm, cipher) ?? (arm.engine === "caddy" ? caddyLimit(arm, cipher) : undefined);
  if (fault) throw new SettingError([fault[0]], `Arm "${id}": ${fault[1]}`);
  return arm;
}

function inheritedKey(cipher: Cipher, base: Suite | undefined): KeyType {
  if (base && (!cipher.family || cipher.family === keyFamily(base.key))) return base.key;
  return defaultKeys[cipher.family ?? "ecdsa"];
}

type Fault = [setting: string, reason: string] | undefined;

function inconsistency(arm: Arm, cipher: Cipher): Fault {
  if (arm.version !== cipher.version) {
    return ["version", `${arm.cipher} belongs to TLS ${cipher.version}. Change the version or the cipher.`];
  }
  if (cipher.family && cipher.family !== keyFamily(arm.key)) {
    return ["key", `${arm.cipher} cannot use ${arm.key}. Use a key such as ${defaultKeys[cipher.family]}.`];
  }
  if (arm.version === "1.3" && keyFamily(arm.key) === "dsa") {
    return ["key", "TLS 1.3 has no DSA. Use an RSA, ECDSA or ML-DSA key."];
  }
  if (arm.group && cipher.exchange && cipher.exchange !== "ecdhe") {
    return ["group", `${arm.cipher} uses no group. Remove "group", or use an ECDHE cipher.`];
  }
  if (isHybrid(arm.group) && arm.version !== "1.3") {
    return ["group", `${arm.group} exists only in TLS 1.3. Start from the suite tls13-mlkem.`];
  }
  if (arm.dhBits && cipher.exchange !== "dhe") {
    return ["dh_bits", `${arm.cipher} uses no DH parameters. Remove "dh_bits", or use a DHE cipher.`];
  }
  if (arm.transport === "quic" && arm.version !== "1.3") {
    return ["transport", "QUIC has only TLS 1.3. Start from a suite such as tls13-x25519."];
  }
  if (arm.transport === "quic" && arm.engine !== "caddy") {
    return ["engine", 'only Caddy serves QUIC. Remove "engine".'];
  }
  if (arm.paddingCertificates > 1 && arm.paddingBytes < arm.paddingCertificates * MIN_PADDING_BYTES) {
    return ["padding_certificates", 'each certificate needs 0.5 kB. Raise "padding_kb", or use fewer.'];
  }
}

function caddyLimit(arm: Arm, cipher: Cipher): Fault {
  const limits: [boolean, string][] = [
    [cipher.exchange === "rsa", "refuses RSA key exchange"],
    [cipher.exchange === "dhe", "has no DHE"],
    [keyFamily(arm.key) === "ml-dsa", "cannot load ML-DSA keys"],
    [arm.group === "SecP256r1MLKEM768", "has no SecP256r1MLKEM768"],
    [
      arm.version === "1.3" && arm.cipher !== "TLS_AES_128_GCM_SHA256",
      "ignores the choice of TLS 1.3 cipher and prefers TLS_AES_128_GCM_SHA256",
    ],
    [arm.stapling, "staples only when it happens to hold a response, so stapling cannot be pinned"],
  ];
  const limit = limits.find(([applies]) => applies);
  if (!limit) return undefined;
  return arm.transport === "quic"
    ? ["transport", `only Caddy serves QUIC, and it ${limit[1]}. Change that, or use "transport: tcp".`]
    : ["engine", `Caddy ${limit[1]}. Use "engine: node" for this arm.`];
}

/** A frame gets a spare connection, which spoils QUIC and resumption, and it would parse a payload as it is timed. */
export const needsFetch = (arm: Arm): boolean =>
  arm.transport === "quic" || arm.session === "resumed" || arm.payloadBytes > 0;

/** For each certificate chain, the arm that the most browsers accept: a refused cold probe warms nothing. */
export function coldArms(arms: readonly Arm[]): Arm[] {
  const obstacles = (arm: Arm) =>
    // A resumed handshake shows the browser no certificate.
    (arm.session === "resumed" ? 32 : 0) +
    (arm.transport === "quic" ? 16 : 0) +
    (arm.dhBits ? 8 : 0) +
    (isHybrid(arm.group) || arm.group === "P-521" || /ECDSA.*CBC/.test(arm.cipher) ? 4 : 0) +
    // A stapled response spares the browser the lookup that the cold probe is there to cause.
    (arm.stapling ? 2 : 0) +
    (arm.paddingBytes || arm.payloadBytes ? 1 : 0) +
    // Browsers are dropping RSA key exchange, and it takes a round trip more, as it has no False Start.
    (arm.version === "1.2" && !arm.group ? 0.5 : 0);
  const byChain = new Map<string, Arm>();
  for (const arm of arms) {
    // In the lab, a leaf that goes alone has a root of its own.
    const chain = `${arm.chain} ${arm.leafOnly}`;
    const best = byChain.get(chain);
    if (!best || obstacles(arm) < obstacles(best)) byChain.set(chain, arm);
  }
  // A resumed arm needs none: its priming request warms the chain.
  return [...byChain.values()].filter((arm) => arm.session !== "resumed");
}
