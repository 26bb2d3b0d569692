/** The deployment files of a data folder, and their writing. */
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { toJson } from "../common/text/tables.ts";
import { writeFiles } from "../common/write-files.ts";
import { caddyfile } from "./caddyfile.ts";
import { certificateScript } from "./certbot.ts";
import { composeFiles } from "./compose.ts";
import { type Deployment, HOSTS_FILE } from "./deployment.ts";
import { providerRecords, zonesOf } from "./dns.ts";
import { ensureUpdateKey, knotFiles } from "./knot.ts";
import { siteFiles } from "./sites/site-file.ts";
import { serviceFolders, systemdUnits } from "./systemd.ts";
import { tcpOptions, tcpScript } from "./tcp.ts";

export type Files = [path: string, text: string][];

/** The files in infra/ that only some deployments have. */
const OPTIONAL =
  /^(firstflight-\w+\.service|compose\.endpoints\.yaml|knot\.conf|zone\..+|tcp\.sh|sites\/.+)$/;

const PROVIDER_NOTE =
  "; Only for a DNS provider. Point these straight at the hosts: a CDN or proxy would end TLS in the endpoints' place.";

/** By their paths in the data folder. */
export function infraFiles(deployment: Deployment): Files {
  const { study, hosts } = deployment;
  const ofFront = (): Files => [
    ["Caddyfile", caddyfile(deployment)],
    ...composeFiles(deployment),
    ...siteFiles(deployment),
  ];
  const files: Files = [
    ["dns.zone", [PROVIDER_NOTE, ...providerRecords(deployment), ""].join("\n")],
    ...knotFiles(deployment),
    ["certificates.sh", certificateScript(deployment)],
    ...(tcpOptions(study) ? ([["tcp.sh", tcpScript(study)]] as Files) : []),
    ...systemdUnits(deployment),
    ...(hosts.joined ? [] : ofFront()),
  ];
  return [
    ...files.map(([name, text]): Files[number] => [`infra/${name}`, text]),
    [HOSTS_FILE, toJson(hosts)],
  ];
}

export const holds = (path: string, text: string) => existsSync(path) && readFileSync(path, "utf8") === text;

/** Writes those of `files` that differ, with the folders and the key that services need, and removes outdated ones. */
export function writeDeployment(deployment: Deployment, files: Files): void {
  const { dataFolder } = deployment;
  makePrivateFolders(dataFolder);
  if (zonesOf(deployment).length > 0) ensureUpdateKey(dataFolder);
  for (const name of readdirSync(join(dataFolder, "infra"), { recursive: true, encoding: "utf8" })) {
    if (OPTIONAL.test(name) && !files.some(([path]) => path === `infra/${name}`))
      rmSync(join(dataFolder, "infra", name));
  }
  writeFiles(
    dataFolder,
    files.filter(([path, text]) => !holds(join(dataFolder, path), text)),
  );
}

function makePrivateFolders(folder: string): void {
  try {
    for (const path of serviceFolders.map((name) => join(folder, name))) {
      mkdirSync(path, { recursive: true, mode: 0o700 });
      chmodSync(path, 0o700);
    }
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new Error(`Cannot write in ${folder} (${code}). Give --data a folder that this user owns.`);
  }
}
