/** Brings systemd's units into line with a deployment. */
import { hash } from "node:crypto";
import { once } from "node:events";
import { existsSync, rmSync, statSync, writeFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { get } from "node:https";
import { join } from "node:path";
import { VERSION } from "../../common/version.ts";
import { type Deployment, frontOf, ownSite } from "../deployment.ts";
import { ENVIRONMENT_FILE } from "../environment.ts";
import { type Files, holds } from "../files.ts";
import { type ServiceName, unitName } from "../systemd.ts";
import { type Change, retryUntilOk, run, unitIs } from "./change.ts";

const UNIT_FOLDER = "/etc/systemd/system";
const START_MS = 90_000;

/** What a service must be restarted for. */
function startsWith(deployment: Deployment, name: ServiceName, files: Files): unknown {
  const texts = (pattern: RegExp) => files.filter(([path]) => pattern.test(path));
  const environment = statSync(join(deployment.dataFolder, ENVIRONMENT_FILE), { throwIfNoEntry: false });
  const { study } = ownSite(deployment) ?? deployment;
  // Services follow these by themselves, but in their own time, and `doctor` comes next.
  const served = [VERSION, environment?.mtimeMs, study.arms.map(({ id, definition }) => [id, definition])];
  const { sites, domain, port, port_per_arm } = study.endpoints;
  return {
    dns: texts(/^infra\/(knot\.conf|zone\.)/),
    tcp: texts(/^infra\/tcp\.sh/),
    front: texts(/^infra\/Caddyfile/),
    collector: [served, domain, port, port_per_arm, sites],
    endpoints: [served, domain, port, port_per_arm],
  }[name];
}

export function serviceChanges(deployment: Deployment, name: ServiceName, files: Files): Change[] {
  const unit = unitName(name);
  const path = join(UNIT_FOLDER, unit);
  const [, text] = files.find(([file]) => file === `infra/${unit}`) ?? [];
  if (!text) {
    const make = () => {
      run("systemctl", "disable", "--now", unit);
      rmSync(path);
    };
    return existsSync(path)
      ? [{ says: `Stop ${unit}, which the study no longer needs, and remove it`, make }]
      : [];
  }
  // With this line, a unit that is installed as it stands was started on today's settings.
  const stamped = `${text}\n# Settings: ${hash("sha256", JSON.stringify(startsWith(deployment, name, files)))}\n`;
  const isRunning = unitIs("active", unit);
  if (isRunning && holds(path, stamped) && unitIs("enabled", unit)) return [];
  const displaced = name === "front" && unitIs("enabled", "caddy.service");
  return [
    ...(displaced
      ? [
          {
            says: "Stop and disable caddy.service, which would hold the front's ports",
            make: () => run("systemctl", "disable", "--now", "caddy.service"),
          },
        ]
      : []),
    {
      says: `Install ${path}, ${isRunning ? "restart" : "start"} it, and have it start at boot`,
      make() {
        writeFileSync(path, text);
        for (const command of [["daemon-reload"], ["enable", unit], ["restart", unit]])
          run("systemctl", ...command);
        writeFileSync(path, stamped);
        run("systemctl", "daemon-reload");
      },
    },
  ];
}

/** Waits until the front has its certificate and reaches the collector, so that `doctor` can follow at once. */
export function frontAnswers(deployment: Deployment): Promise<void> {
  const fault = `The services were started, but ${frontOf(deployment.study).origin} does not answer. Read their logs: journalctl -u 'firstflight-*'`;
  return retryUntilOk(START_MS, async () => ((await isFrontUp(deployment)) ? undefined : fault));
}

export async function isFrontUp({ study }: Deployment): Promise<boolean> {
  const { host, port } = frontOf(study);
  const request = get(`https://127.0.0.1:${port}/notice`, {
    headers: { host },
    servername: host,
    rejectUnauthorized: false,
    signal: AbortSignal.timeout(5000),
  });
  const [response] = (await once(request, "response").catch(() => [])) as IncomingMessage[];
  response?.resume();
  return response?.statusCode === 200;
}
