/** Made-up runs of studies with ladders, whose handshakes follow the limits of TCP and QUIC. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { seeded } from "../../bench/synthetic/random.ts";
import { loadStudy } from "../../study/file/load.ts";
import { insertImpressions } from "../insert-impressions.ts";
import { scratchFolder } from "../scratch.ts";
import { impression, probe, times } from "./made-rows.ts";

const folder = scratchFolder();
export const random = seeded(7).uniform;

/** The arm's probe on a link. Its chain has 400 bytes and the padding. */
export function handshake(arm, { link_rtt: rtt, bandwidth = 1000, initcwnd = 10 }, delay = 0) {
  const [isQuic, chain] = [arm.transport === "quic", 400 + arm.paddingBytes];
  const carry = (bytes) => (bytes * 8) / (bandwidth * 1000);
  const windows = (bytes) => Math.floor(Math.log2(bytes / (initcwnd * 1400) + 1));
  const trips =
    arm.session === "resumed" ? Number(!isQuic) : 1 + (isQuic ? Number(chain > 6000) : windows(chain));
  const tls = trips * rtt + carry(arm.session === "resumed" ? 0 : chain) + 2 * random() + delay;
  const connect = tls + (isQuic ? 0 : rtt);
  const last_byte = connect + rtt * (1 + windows(arm.payloadBytes)) + carry(arm.payloadBytes);
  const marks = Object.entries({ tls, connect, first_byte: connect + rtt, last_byte });
  return probe(arm.id, 0, {
    definition: arm.definition,
    ...Object.fromEntries(marks.map(([name, ms]) => [name, Number(ms.toFixed(1))])),
  });
}

/** Stores a study with `n` impressions on each link, and gives the question that selects it. */
export async function storeRun(
  store,
  name,
  arms,
  { links = [{}], n = 12, probeOf = handshake, more = {} } = {},
) {
  const file = join(folder, `${name}.yaml`);
  writeFileSync(file, `name: ${name}\narms: ${JSON.stringify(arms)}\n`);
  const study = loadStudy(file);
  const rows = links
    .map((link) => ({ link: "packet", link_rtt: 100, loss: 0, initcwnd: 10, ...link }))
    .flatMap((link) =>
      times(n, (index) => {
        const probes = study.arms.flatMap((arm) => probeOf(arm, link, 0, index) ?? []);
        return impression(name, probes, {
          source: "lab",
          revision: name,
          rtt: link.link_rtt,
          ...link,
          ...more,
        });
      }),
    );
  await insertImpressions(store, rows);
  await store.insert("revisions", [
    { study: name, revision: name, loaded: rows[0].hour, settings: JSON.stringify(study) },
  ]);
  const chain = ({ paddingBytes }) =>
    JSON.stringify([{ bytes: 400 + paddingBytes, key: "ecdsa-p256", signature: "" }]);
  await store.insert(
    "definitions",
    study.arms.map((arm) => ({ definition: arm.definition, chain: chain(arm) })),
  );
  return { source: rows[0].source, study: [name] };
}

export const tcp = (more) => ({ id: "tcp", suite: "tls13-x25519", engine: "caddy", ...more });
export const quic = (more) => ({ id: "quic", suite: "tls13-x25519", transport: "quic", ...more });
