/** The commands that change a host: apply, join, add-site and end. */
import type { Command } from "commander";
import { z } from "zod";
import { changesFor } from "../../infra/apply/apply.ts";
import { endingChanges } from "../../infra/apply/end.ts";
import { rehearse } from "../../infra/apply/rehearsal.ts";
import { frontOf, isRehearsal } from "../../infra/deployment.ts";
import { addresses, domain, ownAddresses } from "../../infra/init-questions.ts";
import { withSite } from "../../infra/sites/add.ts";
import { awaitDeployment, fetchDeployment, siteKey } from "../../infra/sites/join.ts";
import { readDeployment } from "../../infra/this-host.ts";
import { dataFolder } from "../options.ts";
import { stopSignal, untilStopped } from "../until-stopped.ts";
import { makeChanges, requireRoot } from "./changes.ts";

const CHECK = "Now run `firstflight doctor` on the collector's host.";

const lowered = z.string().trim().toLowerCase();
const siteName = lowered.regex(
  /^[a-z0-9]([a-z0-9-]{0,30}[a-z0-9])?$/,
  'may hold up to 32 letters, digits and "-".',
);
const publicKey = lowered.regex(/^[0-9a-f]{64}$/, "must be the 64 characters that `join` printed.");
const someAddresses = addresses.refine(
  (list) => list.length > 0,
  "must list the site's public IP addresses.",
);

function read<T>(what: string, field: z.ZodType<T>, given: string): T {
  const { data, error } = field.safeParse(given);
  if (error) throw new Error(`${what} ${error.issues[0]?.message}`);
  return data;
}

export async function runApply(command: Command, certbotFlags: string[]): Promise<void> {
  const saved = readDeployment(dataFolder(command));
  const { only, dryRun } = command.opts();
  if (isRehearsal(saved.study) && !only && !dryRun)
    return rehearse(saved, untilStopped(stopSignal()), () =>
      console.log(
        "The rehearsal is running. Run `firstflight doctor` in another terminal, and press Ctrl-C to stop.",
      ),
    );
  requireRoot(command);
  const deployment = saved.hosts.joined
    ? await fetchDeployment(saved.dataFolder, frontOf(saved.study).origin)
    : saved;
  const changes = changesFor(deployment, { only, certbotFlags });
  if (!(await makeChanges(command, changes)) || changes.length === 0) return;
  const sites = saved.hosts.joined ? [] : Object.keys(saved.hosts.sites);
  if (sites.length > 0) console.log(`Run \`firstflight apply\` on the other sites too: ${sites.join(", ")}.`);
  console.log(CHECK);
}

export async function runJoin(command: Command, front: string, certbotFlags: string[]): Promise<void> {
  requireRoot(command);
  const { site, address = ownAddresses().join() } = command.opts();
  const [, typed = "", port = ""] = /^(.*?)(:\d+)?\/?$/.exec(front) ?? [];
  const host = read("The study's domain", domain, typed);
  const flags = `${read("--site", siteName, site)} --address ${read("--address", someAddresses, address)}`;
  const folder = dataFolder(command);
  console.log(`On ${host}, run:\n\n  sudo firstflight add-site ${flags} --key ${siteKey(folder)}\n`);
  const deployment = await awaitDeployment(folder, `https://${host}${port}`, (reason) =>
    console.error(`Waiting: ${reason}`),
  );
  if (await makeChanges(command, changesFor(deployment, { certbotFlags }))) console.log(CHECK);
}

export async function runAddSite(command: Command, name: string): Promise<void> {
  requireRoot(command);
  const { address, key, country } = command.opts();
  const deployment = withSite(readDeployment(dataFolder(command)), {
    name: read("A site's name", siteName, name),
    addresses: read("--address", someAddresses, address),
    key: read("--key", publicKey, key),
    country,
  });
  if (await makeChanges(command, changesFor(deployment, {})))
    console.log("The site's `join` now goes on by itself.");
}

export async function runEnd(command: Command): Promise<void> {
  if (await makeChanges(command, endingChanges(readDeployment(dataFolder(command)))))
    console.log("The campaign has ended. Take the ad down wherever it is placed.");
}
