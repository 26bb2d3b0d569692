import { arch, cpus, release, type } from "node:os";
import { VERSION } from "../../common/version.ts";
import type { Provenance } from "../rows.ts";

/** This moment, machine and runtime. It holds no hostname, so it can be published. */
export function provenance(otherVersions: string[] = []): Provenance {
  const { node, openssl } = process.versions;
  const cores = cpus();
  return {
    run: new Date().toISOString(),
    machine: `${cores[0]?.model.trim() ?? arch()}, ${cores.length} cores, ${type()} ${/^\d+\.\d+/.exec(release())}`,
    versions: [`firstflight ${VERSION}`, `node ${node}`, `openssl ${openssl}`, ...otherVersions].join(", "),
  };
}
