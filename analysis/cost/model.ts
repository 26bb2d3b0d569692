/**
 * The model of Moghimifar and Stebila (2016), in seconds and bytes:
 * t_conn(x) = t_sig + t_keygen + t_derive + t_fix + c_bulk * x
 */
import { NO_SIGNATURE, type Operation, type Primitives } from "../../study/primitives.ts";
import { gather } from "../gather.ts";
import { mean, sum } from "./rounds.ts";

export interface Speed {
  primitive: string;
  operation: Operation;
  ops_per_s: number;
}

/** Our own rows also say which arm they are from. Published ones name only the primitives. */
export interface Handshake extends Primitives {
  suite?: string;
  version?: string;
  cipher?: string;
}

export interface Rate extends Handshake {
  payload_bytes: number;
  /** On one core. */
  connections_per_s: number;
}

export interface PublicKeyTimes {
  t_sig: number;
  t_keygen: number;
  /** Whatever gives the server the shared secret: deriving, RSA decryption or encapsulation. */
  t_derive: number;
}

export interface Overhead {
  t_fix: number;
  c_bulk: number;
}

export interface Residual {
  payload_bytes: number;
  t_conn: number;
  /** Measured minus fitted. */
  residual: number;
  /** By a model that never saw this handshake: predicted over measured connections a second, less one. */
  held_out_error: number | null;
}

export interface Fit extends Handshake, PublicKeyTimes, Overhead {
  /** Null for two sizes of payload, which any line fits. */
  r2: number | null;
  /** The worst of its residuals'. */
  held_out_error: number | null;
  residuals: Residual[];
}

export interface Model extends Overhead {
  fits: Fit[];
  warnings: string[];
}

/** "RSA-2048" and "rsa2048" are one primitive. */
export const foldName = (name: string): string =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_-]/g, "");

export const handshakeName = ({ suite, key_exchange, signature }: Handshake): string =>
  suite ?? `${key_exchange}, ${signature}`;

export const handshakeKey = ({ suite, key_exchange, signature, version, cipher }: Handshake): string =>
  foldName(JSON.stringify([suite, key_exchange, signature, version, cipher]));

export function publicKeyTimes(
  speeds: readonly Speed[],
  { key_exchange, signature }: Primitives,
): PublicKeyTimes {
  const timeOf = (name: string, wanted: Operation) => {
    const same = speeds.filter(
      ({ primitive, operation }) => operation === wanted && foldName(primitive) === foldName(name),
    );
    return same.length > 0 ? mean(same.map(({ ops_per_s }) => 1 / ops_per_s)) : undefined;
  };
  const missing = (name: string, wanted: Operation): never => {
    const known = [...new Set(speeds.map(({ primitive }) => primitive))].join(", ");
    throw new Error(
      `There is no "${wanted}" timing for "${name}". Add one to --ops, or use one of: ${known}.`,
    );
  };
  const parts = key_exchange.split("+").map((name) => {
    // With a KEM, or RSA, it is the client or the certificate that brings the key.
    const single = timeOf(name, "encapsulate") ?? timeOf(name, "decrypt");
    if (single) return { keygen: 0, derive: single };
    return {
      keygen: timeOf(name, "keygen") ?? missing(name, "keygen"),
      derive: timeOf(name, "derive") ?? missing(name, "derive"),
    };
  });
  return {
    t_sig:
      foldName(signature) === NO_SIGNATURE ? 0 : (timeOf(signature, "sign") ?? missing(signature, "sign")),
    t_keygen: sum(parts.map(({ keygen }) => keygen)),
    t_derive: sum(parts.map(({ derive }) => derive)),
  };
}

export const connectionTime = (terms: PublicKeyTimes & Overhead, bytes: number): number =>
  terms.t_sig + terms.t_keygen + terms.t_derive + terms.t_fix + terms.c_bulk * bytes;

const bulkCipher = ({ cipher }: Handshake) => cipher?.replace(/^TLS_(.*_WITH_)?/, "");

type Line = Handshake & PublicKeyTimes & Overhead;

/**
 * Our arms differ tenfold in cost, and a slow one's t_fix is a small difference between large times. So each
 * counts by its precision, which minimises relative error. Published tables keep the paper's plain means.
 */
const weightOf = (line: Line) => (line.version ? connectionTime(line, 0) ** -2 : 1);

/** The mean terms of the fits. Given a handshake, those with its protocol version, and its bulk cipher, count. */
export function overheadFor(fits: readonly Line[], handshake?: Handshake): Overhead {
  const meanOf = (term: keyof Overhead, kind: (of: Handshake) => string | undefined) => {
    const alike = fits.filter((fit) => handshake && kind(fit) === kind(handshake));
    const counted = alike.length > 0 ? alike : fits;
    return sum(counted.map((fit) => fit[term] * weightOf(fit))) / sum(counted.map(weightOf));
  };
  return { t_fix: meanOf("t_fix", ({ version }) => version), c_bulk: meanOf("c_bulk", bulkCipher) };
}

/** Says what a prediction has to borrow from fits that are unlike it. */
export function borrowed(fits: readonly Fit[], handshake: Handshake): string[] {
  return [handshake.version && `TLS ${handshake.version}`, bulkCipher(handshake)].flatMap((kind) =>
    !kind || fits.some((fit) => [`TLS ${fit.version}`, bulkCipher(fit)].includes(kind)) ? [] : [kind],
  );
}

/** Ordinary least squares. */
export function fitLine(xs: readonly number[], ys: readonly number[]) {
  const [meanX, meanY] = [mean(xs), mean(ys)];
  const [dx, dy] = [xs.map((x) => x - meanX), ys.map((y) => y - meanY)];
  const dot = (a: number[], b: number[]) => sum(a.map((value, index) => value * (b[index] as number)));
  const slope = dot(dx, dy) / dot(dx, dx);
  return {
    slope,
    intercept: meanY - slope * meanX,
    r2: dot(dy, dy) ? (slope * dot(dx, dy)) / dot(dy, dy) : 1,
  };
}

const sizesIn = (rates: readonly Rate[]) => new Set(rates.map((rate) => rate.payload_bytes)).size;

export function fitModel(speeds: readonly Speed[], rates: readonly Rate[]): Model {
  const groups = gather(rates, handshakeKey).map(({ items }) => items);
  const lines = groups
    .filter((group) => sizesIn(group) > 1)
    .map((group) => {
      const { suite, key_exchange, signature, version, cipher } = group[0];
      const times = publicKeyTimes(speeds, group[0]);
      const { slope, intercept, r2 } = fitLine(
        group.map((rate) => rate.payload_bytes),
        group.map((rate) => 1 / rate.connections_per_s - sum(Object.values(times))),
      );
      const line = {
        suite,
        key_exchange,
        signature,
        version,
        cipher,
        ...times,
        t_fix: intercept,
        c_bulk: slope,
      };
      return { ...line, r2: sizesIn(group) > 2 ? r2 : null, group };
    });
  if (lines.length === 0) {
    throw new Error(
      "A fit needs rates at two or more sizes of payload. Measure them with: firstflight throughput --payloads 1,1KiB,10KiB,100KiB",
    );
  }

  const fits = lines.map(({ group, ...line }, index): Fit => {
    const heldOut = { ...line, ...overheadFor(lines.toSpliced(index, 1), line) };
    const residuals = group.map(({ payload_bytes, connections_per_s }) => ({
      payload_bytes,
      t_conn: 1 / connections_per_s,
      residual: 1 / connections_per_s - connectionTime(line, payload_bytes),
      held_out_error:
        lines.length > 1 ? 1 / connectionTime(heldOut, payload_bytes) / connections_per_s - 1 : null,
    }));
    const [worst = null] = residuals
      .map((each) => each.held_out_error)
      .sort((a, b) => Math.abs(b ?? 0) - Math.abs(a ?? 0));
    return { ...line, held_out_error: worst, residuals };
  });

  const about = (some: Handshake[], problem: string) =>
    some.length > 0 ? [`${some.map(handshakeName).join("; ")}: ${problem}`] : [];
  const warnings = [
    ...about(
      groups.filter((group) => sizesIn(group) === 1).map(([first]) => first),
      "left out of the fit, with only one size of payload.",
    ),
    ...about(
      fits.filter((fit) => fit.t_fix < 0),
      "the primitives alone take longer than the connection. Time them on the server's machine and library.",
    ),
    ...about(
      fits.filter((fit) => fit.c_bulk < 0),
      "larger payloads came out cheaper, which is noise. Measure for longer, or up to a larger payload.",
    ),
  ];
  return { ...overheadFor(fits), fits, warnings };
}
