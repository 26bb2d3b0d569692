/** The servers that the load test can aim at: the lab's own endpoints, or the user's. */
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { coresOf, pin } from "../../common/cores.ts";
import type { Arm } from "../../study/arm.ts";
import { probeHostname } from "../../study/probe-address.ts";
import { startEndpoints } from "../../tls-endpoints/endpoints.ts";
import { LabAuthority } from "../../tls-endpoints/pki/lab-authority.ts";
import { startOcspResponder } from "../../tls-endpoints/pki/ocsp-responder.ts";
import type { Arms, Unserved } from "../../tls-endpoints/proven-listeners.ts";
import type { Address } from "../../tls-endpoints/splice.ts";
import { type File, type Workload, writeSite } from "./site.ts";

export interface Server {
  unserved: Unserved[];
  /** Cores that the generators must leave to it. */
  cores: number[];
  /** Of its libraries, where they differ from this process's. */
  versions: string[];
  /** `header` is its Server header. */
  nameOf(arm: Arm, header?: string): string;
  /** `pids` is empty if its processes cannot be watched. */
  reach(arm: Arm): { address: Address; pids: number[] };
  urlOf(arm: Arm, file: File): URL;
  close(): Promise<void>;
}

/** The last core, as the first takes more interrupts. */
export const serverCore = (): number[] => coresOf(process.pid).slice(-1);

/** Serves the arms on loopback, from one core. */
export async function startOwnServer(study: Arms, workloads: readonly Workload[]): Promise<Server> {
  const { domain } = study.endpoints;
  const payloadFolder = mkdtempSync(join(tmpdir(), "firstflight-site-"));
  const authority = new LabAuthority();
  const ocsp = study.arms.some((arm) => arm.stapling) ? await startOcspResponder(authority) : undefined;
  const release = () => {
    ocsp?.close();
    rmSync(payloadFolder, { recursive: true, force: true });
  };
  try {
    writeSite(payloadFolder, workloads, new URL(`https://${domain}`));
    const endpoints = await startEndpoints({
      study: { ...study, timeout_ms: 60_000 },
      authority,
      content: { probePage: ["", ""], payloadFolder },
      host: "127.0.0.1",
      workers: 1,
    });
    const served = study.arms.filter((arm) => endpoints.serving.includes(arm.definition));
    pin([...new Set(served.flatMap((arm) => endpoints.engineOf(arm).pids))], serverCore());
    return {
      unserved: endpoints.unserved,
      cores: serverCore(),
      versions: served.some((arm) => arm.engine === "caddy") ? [caddyVersion()] : [],
      nameOf: (arm) => arm.engine,
      reach(arm) {
        const { pids, port } = endpoints.engineOf(arm);
        return { address: { host: "127.0.0.1", port }, pids };
      },
      urlOf: ({ definition }, { name, host }) =>
        new URL(name, `https://${probeHostname(domain, { ticket: `s${host}`, position: 0, definition })}`),
      close: () => endpoints.close().finally(release),
    };
  } catch (error) {
    release();
    throw error;
  }
}

function caddyVersion(): string {
  const { stdout } = spawnSync("caddy", ["build-info"], { encoding: "utf8" });
  const version = spawnSync("caddy", ["version"], { encoding: "utf8" }).stdout;
  return `caddy ${/\d[\w.]*/.exec(version) ?? "unknown"}, go ${/^go\s+go(\S+)/m.exec(stdout)?.[1] ?? "unknown"}`;
}
