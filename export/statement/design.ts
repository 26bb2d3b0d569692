/** What the study did: its arms, how they were probed, and under which conditions. */

import { count, percent } from "../../common/text/wording.ts";
import type { Arm } from "../../study/arm.ts";
import { chainInWords } from "../../study/chain-shape.ts";
import { expectationsOf, sendsEarly } from "../../study/expectations.ts";
import { quicIdleMs } from "../../study/probe-needs.ts";
import { fields } from "../../study/record/fields.ts";
import type { Contents, PublicStudy } from "../contents.ts";
import { MINIMUM } from "../counters.ts";
import { listed, type Passage, roughly } from "../prose.ts";
import { conditionFields } from "../releasable.ts";

const joined = (parts: unknown[], between = ", ") => parts.filter(Boolean).join(between);

function armRow(arm: Arm): string[] {
  const expected = expectationsOf(arm);
  return [
    arm.id,
    joined([
      `TLS ${arm.version} over ${expected.transport.toUpperCase()}`,
      expected.session === "resumed" && (sendsEarly(expected) ? "resumed with 0-RTT" : "resumed"),
      arm.payloadBytes > 0 && `${count(arm.payloadBytes)} bytes of body`,
    ]),
    arm.cipher,
    arm.group ?? (arm.dhBits ? `DH ${arm.dhBits}` : "RSA"),
    joined([
      arm.key,
      arm.leafOnly && "leaf only",
      arm.paddingBytes > 0 && `${count(arm.paddingBytes)} bytes of padding`,
      arm.stapling && "stapled OCSP",
    ]),
    arm.engine,
  ];
}

const kindsOfArm: [applies: (arm: Arm) => boolean, text: string][] = [
  [
    (arm) => arm.transport === "quic",
    "Browsers found the QUIC arms through HTTPS records in DNS. A probe that did not go over QUIC (no_quic) is neither a " +
      "timing nor a failure, so these arms' results are of the viewers who could use QUIC. Its TLS time includes the " +
      "transport's handshake: compare it with TCP by first_byte.",
  ],
  [
    (arm) => arm.session === "resumed",
    "A resumed arm was primed by a connection that is not among the results. Its session ticket served that impression alone.",
  ],
  [(arm) => arm.payloadBytes > 0, "A body is incompressible, and was read to its last byte."],
  [(arm) => arm.leafOnly, "A leaf-only arm sent no intermediate certificate."],
];

export function design(study: PublicStudy): Passage[] {
  const { method, order, cold_probes, timeout_ms, control, comparison, sample, arms } = study;
  const { arms_per_impression: mostArms, viewer_budget_kb: budget } = study;
  const limits = joined([mostArms && `${mostArms} arms`, budget && `${count(budget)} kB`], " and ");
  const quic = arms.find(({ transport }) => transport === "quic");
  const sentences = [
    `Each impression opened a new connection to each arm that was planned for it, one at a time, in ${order === "shuffled" ? "an order shuffled for that impression" : "a fixed order"},`,
    method === "iframe"
      ? "by loading a frame and reading its Navigation Timing."
      : "by a fetch, read through Resource Timing.",
    `A probe timed out after ${count(timeout_ms)} ms.`,
    quic && `A QUIC handshake that took over ${count(quicIdleMs(quic))} ms failed.`,
    cold_probes
      ? "A cold probe for each certificate chain went first, and is reported apart."
      : "No probe warmed the certificate caches.",
    limits &&
      `A plan held at most ${limits}: where the arms below exceed that, the baseline and a random subset. An arm that ` +
        "was not planned is neither a failure nor a loss.",
    control ? `The arm ${control.b} repeats ${control.a}, to show the noise floor.` : "There was no A/A arm.",
    sample < 1 && `A random ${percent(sample)} of viewers were probed.`,
    comparison && `The study declared ${comparison.b} against ${comparison.a} as its main comparison.`,
    comparison?.target_pairs && `It aimed for ${count(comparison.target_pairs)} pairs.`,
  ];
  return [
    joined(sentences, " "),
    {
      head: ["Arm", "Connection", "Cipher suite", "Key exchange", "Certificate", "Engine"],
      rows: arms.map(armRow),
    },
    ...kindsOfArm.flatMap(([applies, text]) => (arms.some(applies) ? text : [])),
  ];
}

export function conditions({ conditions: found, selection }: Contents): Passage[] {
  const rows = conditionFields.flatMap((name) =>
    (found[name] ?? []).map(({ value, impressions }) => [fields[name].meaning, value, roughly(impressions)]),
  );
  const unknown = !found.initcwnd?.length && selection.source !== "imported";
  return [
    ...(rows.length > 0 ? [{ head: ["Condition", "Value", "Impressions"], rows }] : []),
    ...(unknown ? ["The server's initial congestion window was not recorded."] : []),
  ];
}

export function chainsAndRules({ chains, rules, software }: Contents): Passage[] {
  const versions = (all: readonly (string | number | null)[]) =>
    listed(all.map((version) => String(version ?? "not recorded"))) || `none has ${MINIMUM} impressions`;
  return [
    chains.length > 0
      ? {
          head: ["Arm", "Definition", "Certificates", "Chain served, leaf first"],
          rows: chains.map(({ suite, definition, chain }) => [
            suite,
            definition,
            String(chain?.length ?? ""),
            chainInWords(chain ?? undefined),
          ]),
        }
      : "The chains that were served were not recorded.",
    `Versions of the rules that judged the probes: ${versions(rules)}. Versions of Firstflight that stored them: ` +
      `${versions(software)}. A version with under ${MINIMUM} impressions is not named.`,
  ];
}
