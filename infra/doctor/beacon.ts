import { setTimeout } from "node:timers/promises";
import { isLoopback } from "../../common/addresses.ts";
import type { CheckPlan } from "../../server/collector/intake.ts";
import type { Study } from "../../study/study.ts";
import type { Beacon } from "../../study/wire.ts";
import { type Finding, findingsOf } from "./finding.ts";
import type { FrontClient } from "./front-client.ts";
import { checkSites } from "./sites.ts";

const STORE_WAIT_MS = 20_000;
const COLLECTOR_LOG = "Read the collector's log (journalctl -u firstflight-collector)";

export interface BeaconPath {
  /** The collector's secret, which marks a plan as a check. None on a machine that does not have it. */
  secret?: string;
  /** Whether a check's beacon is in the store. */
  isStored(id: string): Promise<boolean>;
}

/** Sends a plan request and a beacon the way that a viewer's go. The collector keeps them apart from the results. */
export async function checkBeacon(
  study: Study,
  client: FrontClient,
  address: string,
  path: BeaconPath,
): Promise<Finding[]> {
  const { ok, fail } = findingsOf("beacon");
  const runThere = "Run doctor on the collector's host, with its --data and its environment.";
  if (!path.secret) return [fail("The collector's secret is not in this data folder.", runThere)];
  const answer = await client("/plan", { body: { b: 1 }, secret: path.secret });
  if (answer.status === 401) return [fail("The collector refuses this data folder's secret.", runThere)];
  if (answer.status !== 200)
    return [fail(`/plan answers ${answer.status}.`, `${COLLECTOR_LOG}, and check its disk.`)];
  const plan: CheckPlan = JSON.parse(answer.body);
  const findings = [
    ...checkSites(study, plan.check.sites),
    ...checkClientAddress(address, plan.check.address),
  ];

  const beacon: Beacon = { t: plan.t, c: 0, p: [] };
  const { status } = await client("/beacon", { body: beacon });
  if (status !== 204)
    return [...findings, fail(`/beacon answers ${status}.`, `${COLLECTOR_LOG}, and check its disk.`)];
  try {
    for (const deadline = Date.now() + STORE_WAIT_MS; Date.now() < deadline; await setTimeout(100)) {
      if (await path.isStored(plan.check.id))
        return [...findings, ok("A test beacon reached the store, apart from the results.")];
    }
    const detail = `The collector took a test beacon, but it was not in the store ${STORE_WAIT_MS / 1000} s later.`;
    return [...findings, fail(detail, `${COLLECTOR_LOG}. ${runThere}`)];
  } catch (error) {
    return [...findings, fail("The store cannot be read.", (error as Error).message)];
  }
}

/** A request to a public address must not look to the collector as if it came from the proxy. */
function checkClientAddress(front: string, seen: string): Finding[] {
  const { ok, fail } = findingsOf("client address");
  if (isLoopback(front)) return [];
  if (seen && !isLoopback(seen)) return [ok("The collector sees each client through the front.")];
  return [
    fail(
      "The collector sees only the front, so all viewers would share one flood cap and have no country.",
      'Set collector.trusted_proxies to ["127.0.0.1", "::1"], and run Caddy with infra/Caddyfile.',
    ),
  ];
}
