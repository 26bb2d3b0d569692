/** Works out what this machine lacks of a deployment. With nothing lacking there is no change, so it is safe to repeat. */
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import which from "which";
import { studyText } from "../../study/file/load.ts";
import { orderedCertificates, UNATTENDED } from "../certbot.ts";
import { chainFault } from "../chain-files.ts";
import { delegationFault } from "../delegation.ts";
import { type Deployment, frontOf, hasTwoHosts, isRehearsal, ownSite, sharesPort } from "../deployment.ts";
import { zonesOf } from "../dns.ts";
import { type Files, holds, infraFiles, writeDeployment } from "../files.ts";
import { studyPathIn, userExists } from "../this-host.ts";
import { type Change, retryUntilOk, run } from "./change.ts";
import { type Part, parts } from "./parts.ts";
import { frontAnswers, serviceChanges } from "./services.ts";

const DELEGATION_MS = 10_000;

export interface ApplyOptions {
  only?: Part[];
  /** Such as those of a DNS provider's plugin. */
  certbotFlags?: string[];
}

export function changesFor(deployment: Deployment, { only, certbotFlags = [] }: ApplyOptions): Change[] {
  const { study, hosts } = deployment;
  if (isRehearsal(study))
    throw new Error(
      "A rehearsal on localhost installs nothing. `firstflight apply`, with no options, runs it.",
    );
  const wanted: readonly Part[] =
    only ?? (hasTwoHosts(hosts) && !hosts.joined ? ["collector", "front"] : parts);
  requirePrograms(deployment, wanted);
  const files = infraFiles(deployment);
  const changes = parts
    .filter((part) => wanted.includes(part))
    .flatMap((part) =>
      part === "certificates"
        ? certificateChanges(deployment, certbotFlags)
        : serviceChanges(deployment, part, files),
    );
  const startsFront = wanted.includes("front") && (wanted.includes("endpoints") || !sharesPort(deployment));
  if (changes.length > 0 && startsFront && !hosts.joined)
    changes.push({
      says: `Wait for ${frontOf(study).origin} to answer`,
      make: () => frontAnswers(deployment),
    });
  return [...folderChanges(deployment, files), ...changes];
}

function requirePrograms({ hosts, programs }: Deployment, wanted: readonly Part[]): void {
  const lacking = [
    !which.sync("systemctl", { nothrow: true }) && "systemd",
    wanted.includes("dns") &&
      hosts.dns === "own" &&
      !existsSync(programs.knot) &&
      "Knot (apt-get install knot)",
    wanted.includes("front") && !hosts.joined && !existsSync(programs.caddy) && "Caddy 2.10 or newer",
  ].filter(Boolean);
  if (lacking.length > 0)
    throw new Error(`This machine lacks ${lacking.join(" and ")}. Nothing was changed.`);
}

function folderChanges(deployment: Deployment, infra: Files): Change[] {
  const { dataFolder, account } = deployment;
  const path = studyPathIn(dataFolder);
  const isSaved = existsSync(path) && studyText(path) === deployment.studyText;
  const files: Files = isSaved ? infra : [["study.yaml", deployment.studyText], ...infra];
  const differing = files
    .filter(([name, text]) => !holds(join(dataFolder, name), text))
    .map(([name]) => name);
  const isNewUser = !userExists(account.name);
  const isOwned = !isNewUser && run("find", dataFolder, "!", "-user", account.name, "-print", "-quit") === "";
  return [
    differing.length > 0 && {
      says: `Write ${differing.join(", ")}, in ${dataFolder}`,
      make: () => writeDeployment(deployment, files),
    },
    isNewUser && {
      says: `Make the user ${account.name}, whom the services run as`,
      make: () => run("useradd", "--uid", String(account.uid), "--user-group", account.name),
    },
    (differing.length > 0 || !isOwned || hiddenPath(deployment) !== undefined) && {
      says: `Give the files in ${dataFolder} to ${account.name}`,
      make: () => handOver(deployment),
    },
  ].filter((change) => change !== false);
}

/** Something that the services need, and their user cannot read. */
function hiddenPath({ dataFolder, account, programs }: Deployment): string | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const asUser = [
    `--reuid=${account.name}`,
    `--regid=${run("id", "-g", account.name).trim()}`,
    "--keep-groups",
  ];
  return [dataFolder, programs.node, programs.firstflight].find(
    (path) => spawnSync("setpriv", [...asUser, "test", "-r", path]).status !== 0,
  );
}

function handOver(deployment: Deployment): void {
  const { name } = deployment.account;
  run("chown", "-R", `${name}:`, deployment.dataFolder);
  const hidden = hiddenPath(deployment);
  if (hidden) {
    throw new Error(
      `The user ${name} cannot reach ${hidden}. Keep the data folder, Node and Firstflight out of private folders such as /root.`,
    );
  }
}

function certificateChanges(deployment: Deployment, flags: string[]): Change[] {
  const { hosts, dataFolder } = deployment;
  const study = ownSite(deployment)?.study;
  const lacking = study
    ? orderedCertificates(study).filter(({ name }) =>
        study.arms.some((arm) => arm.chain === name && chainFault(study, arm)),
      )
    : [];
  if (!study || lacking.length === 0) return [];
  if (!which.sync("certbot", { nothrow: true }))
    throw new Error(
      "This machine lacks certbot (apt-get install python3-certbot-dns-rfc2136). Nothing was changed.",
    );
  if (hosts.dns === "provider" && flags.length === 0) {
    throw new Error(
      "The probe certificates need your DNS provider's certbot plugin. Give its flags after --, as in: " +
        "firstflight apply -- --dns-cloudflare --dns-cloudflare-credentials FILE",
    );
  }
  const paths = orderedCertificates(study).flatMap(({ files }) => [files.chain, files.key]);
  return [
    // A CA allows few failed tries.
    ...zonesOf(deployment).map((zone) => ({
      says: `Check that ${zone.name} is delegated to this host`,
      make: () => retryUntilOk(DELEGATION_MS, () => delegationFault(zone)),
    })),
    {
      says:
        `Agree to the terms of ${hosts.acme_server ?? "Let's Encrypt"}, and have certbot get and renew ` +
        `certificates for *.${study.endpoints.domain}, as ${paths.join(", ")}`,
      make: () => run("sh", join(dataFolder, "infra/certificates.sh"), ...UNATTENDED, ...flags),
    },
  ];
}
