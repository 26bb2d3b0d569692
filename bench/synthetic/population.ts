/** The invented world behind synthetic data. Its numbers are plausible, and none is a measurement. */

import type { Arm } from "../../study/arm.ts";
import { expectationsOf, sendsEarly } from "../../study/expectations.ts";
import { isHybrid, keyFamily } from "../../tls/algorithms.ts";

export const stacks = ["Blink", "Gecko", "WebKit"] as const;
export type Stack = (typeof stacks)[number];

type Viewer = [share: number, browser: string, newest: number, stack: Stack, os: string, device: string];
export const viewers: Viewer[] = [
  [30, "Chrome", 156, "Blink", "Android", "mobile"],
  [19, "Chrome", 156, "Blink", "Windows", "desktop"],
  [15, "Safari", 27, "WebKit", "iOS", "mobile"],
  [6, "Edge", 156, "Blink", "Windows", "desktop"],
  [5, "Chrome", 156, "Blink", "macOS", "desktop"],
  [4, "Safari", 27, "WebKit", "macOS", "desktop"],
  [4, "Android WebView", 156, "Blink", "Android", "mobile"],
  [3.5, "Samsung Internet", 30, "Blink", "Android", "mobile"],
  [3, "Chrome", 156, "WebKit", "iOS", "mobile"],
  [3, "Firefox", 157, "Gecko", "Windows", "desktop"],
  [1.5, "Chrome", 156, "Blink", "Android", "tablet"],
  [1.5, "Safari", 27, "WebKit", "iOS", "tablet"],
  [1, "Opera", 135, "Blink", "Windows", "desktop"],
  [0.9, "Chrome", 156, "Blink", "ChromeOS", "desktop"],
  [0.8, "Chrome", 156, "Blink", "Linux", "desktop"],
  [0.6, "Firefox", 157, "Gecko", "Linux", "desktop"],
  [0.5, "Firefox", 157, "Gecko", "Android", "mobile"],
  [0.4, "Firefox", 157, "Gecko", "macOS", "desktop"],
  [0.2, "Edge", 156, "Blink", "macOS", "desktop"],
  [0.1, "Firefox", 157, "WebKit", "iOS", "mobile"],
];

export const countries: [share: number, code: string, medianRttMs: number][] = [
  [34, "US", 32],
  [14, "IN", 190],
  [10, "DE", 95],
  [9, "BR", 130],
  [8, "GB", 80],
  [6, "JP", 140],
  [6, "CA", 38],
  [5, "ID", 220],
  [4, "FR", 88],
  [2.5, "NG", 210],
  [1.4, "AU", 180],
  [0.1, "IS", 110],
];

/** Round trips in the handshake, as Chromium, Firefox and WebKitGTK make them, or 0 for a refusal. */
export function roundTrips(arm: Arm, stack: Stack): number {
  if (arm.dhBits || (keyFamily(arm.key) === "ml-dsa" && stack !== "Blink")) return 0;
  if (/ECDSA.*CBC/.test(arm.cipher) && stack !== "WebKit") return 0;
  if (arm.session === "resumed") return 1;
  // QUIC's limit is three times the client's first packet, and TCP's is its initial window.
  const overflow = chainBytes(arm) > (arm.transport === "quic" ? 3750 : 14_000) ? 1 : 0;
  const falseStart = stack === "Blink" && /ECDHE.*(GCM|CHACHA)/.test(arm.cipher);
  if (arm.version === "1.2") return overflow + (falseStart ? 1 : 2);
  return overflow + (stack === "Blink" && arm.group === "P-256" ? 2 : 1);
}

/** Round trips up to the first byte, besides the handshake's own: the transport's, and the request's. */
export function tripsAround(arm: Arm): { transport: number; request: number } {
  const expected = expectationsOf(arm);
  return { transport: expected.roundTrips.transport, request: sendsEarly(expected) ? 0 : 1 };
}

/** Slow start doubles a window of 14 kB each round trip. */
export const bodyTrips = (arm: Arm): number => Math.floor(Math.log2(arm.payloadBytes / 14_000 + 1));

/** The share of viewers whose network blocks UDP. */
export const NO_QUIC = 0.05;

export const chainBytes = (arm: Arm): number =>
  arm.paddingBytes + { rsa: 1630, ecdsa: 860, dsa: 2300, "ml-dsa": 7900 }[keyFamily(arm.key)];

/** What a handshake takes beyond its round trips on a desktop. A phone takes twice as long. */
export const workMs = (arm: Arm): number =>
  1.5 +
  (keyFamily(arm.key) === "rsa" ? 0.7 : 0) +
  (arm.group ? 0.2 : 0) +
  (isHybrid(arm.group) ? 0.4 : 0) +
  chainBytes(arm) / 4000;
