import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { type EndpointReport, ROUTES_DIFFER } from "../study/endpoint-report.ts";

/** Linux's, where a route sets none. */
const USUAL_INITCWND = 10;

interface Route {
  /** Given only where the route carries nothing, as "unreachable". */
  type?: string;
  metrics?: { initcwnd?: number; congestion?: string }[];
}

async function defaultRoutes(version: 4 | 6) {
  const command = ["-json", `-${version}`, "route", "show", "default"];
  const routes = await promisify(execFile)("ip", command, { timeout: 2000 })
    .then(({ stdout }): Route[] => JSON.parse(stdout))
    .catch(() => []);
  return routes.filter(({ type }) => !type).map(({ metrics }) => ({ version, ...metrics?.[0] }));
}

const agreed = <Value>(values: Value[]) => (new Set(values).size === 1 ? values[0] : undefined);

/**
 * The initial window and congestion control in force. A viewer may reach a probe by any default route, of either IP
 * version and whichever it used for the collector, so a setting is reported only where all those routes agree on it.
 */
export async function tcpSettings(): Promise<Required<Pick<EndpointReport, "tcp" | "problems">>> {
  const [system, ...found] = await Promise.all([
    readFile("/proc/sys/net/ipv4/tcp_congestion_control", "utf8").then(
      (text) => text.trim(),
      () => undefined,
    ),
    defaultRoutes(4),
    defaultRoutes(6),
  ]);
  const routes = found.flat().map((route) => ({ initcwnd: USUAL_INITCWND, congestion: system, ...route }));
  if (routes.length === 0) return { tcp: { congestion: system }, problems: [] };
  const settings = routes.map(({ initcwnd, congestion }) => `${initcwnd} and ${congestion}`);
  const each = new Set(routes.map(({ version }, place) => `IPv${version} has ${settings[place]}`));
  return {
    tcp: {
      initcwnd: agreed(routes.map(({ initcwnd }) => initcwnd)),
      congestion: agreed(routes.map(({ congestion }) => congestion)),
    },
    problems: agreed(settings)
      ? []
      : [`${ROUTES_DIFFER}: ${[...each].join("; ")}. What differs is stored as not known.`],
  };
}
