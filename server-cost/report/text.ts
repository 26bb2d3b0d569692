/** Server costs in words and tables. */

import { groupBy } from "../../common/group-by.ts";
import { printable, toTable } from "../../common/text/tables.ts";
import { count } from "../../common/text/wording.ts";
import { type Cost, type Limit, MAX_ERROR_SHARE } from "./summary.ts";

const whole = (value: number | null) => (value === null ? null : count(value));
const tenths = (value: number | null) => value?.toFixed(1) ?? null;

type Estimated = "requests_per_s" | "server_cpu_us" | "capacity_per_core";

/** Such as "1,250 ±3.1%": the wider side of the interval. */
export function withMargin(cost: Cost, field: Estimated): string | null {
  const [value, high] = [cost[field], cost[`${field}_high`]];
  if (!value || !high) return whole(value);
  return `${whole(value)} ${`±${((high / value - 1) * 100).toFixed(1)}%`.padStart(6)}`;
}

export const workloadOf = ({ method, workload }: Cost): string => `${method} ${workload}`;

const distinct = (texts: string[]) => [...new Set(texts)].join(", ");

export function captionOf(costs: readonly Cost[]): string {
  const each = (field: keyof Cost) => distinct(costs.map((cost) => String(cost[field])));
  return `Source: lab. Server: ${each("server")}. Run on: ${each("machine")}. Software: ${each("versions")}.`;
}

const limitNotes: Record<Exclude<Limit, "server">, string> = {
  generator:
    "the load generator was the limit, not the server. With cores to spare, raise `firstflight throughput --generators N`",
  machine:
    "other programs took the cores, which also adds to the CPU of a connection. Run it again on a quiet machine",
  path: "neither the server nor the generator was busy. Raise `firstflight throughput --concurrency N`, or look for a limit between them",
  target: "the generator had time to spare, so the server or the path to it was the limit",
};

/** An interval wider than this share of the CPU cannot rank suites. */
const MAX_MARGIN = 0.25;

/** What a reader must know before believing the rows. A generator that sets the rate does not change the CPU. */
export function warningsOf(costs: readonly Cost[], { showsRates = true } = {}): string[] {
  const named = (some: Cost[]) => {
    if (some.length === costs.length) return "every row";
    const suites = groupBy(some, (cost) => cost.suite).map(({ key: suite, items }) =>
      items.length === costs.filter((cost) => cost.suite === suite).length
        ? suite
        : `${suite} (${items.map(workloadOf).join(", ")})`,
    );
    return suites.join(", ");
  };
  const limits = groupBy(costs, (cost) => cost.limit).flatMap(({ items: same }) => {
    const [{ limit, server_cpu_us }] = same;
    if (limit === "server" || (limit === "generator" && !showsRates)) return [];
    const advice = server_cpu_us ? " Rank these suites by server CPU, not by requests a second." : "";
    return `For ${named(same)}, ${limitNotes[limit]}.${advice}`;
  });
  const unsteady = costs.filter(
    ({ server_cpu_us: cpu, server_cpu_us_high: high }) => cpu && high && high > (1 + MAX_MARGIN) * cpu,
  );
  const noise = `For ${named(unsteady)}, the rounds disagree, so CPU is uncertain by over ${MAX_MARGIN * 100}%. Run more or longer rounds.`;
  const failures = costs
    .filter((cost) => cost.errors > 0)
    .map((cost) => {
      const loss =
        cost.errors > MAX_ERROR_SHARE * cost.requests ? " With so many, its CPU is not reported." : "";
      const share = `${cost.errors} of ${cost.errors + cost.requests} connections failed`;
      return `${cost.suite}, ${workloadOf(cost)}: ${share}. The server ${cost.error_reasons}.${loss}`;
    });
  const unwatched = costs.some((cost) => cost.requests > 0 && cost.server_busy === null)
    ? [
        "Server CPU is known only for a server on this machine, under Linux. Name its process with `firstflight throughput --target-pid PID`.",
      ]
    : [];
  return [...limits, ...(unsteady.length > 0 ? [noise] : []), ...failures, ...unwatched];
}

/** Each kind of handshake at the smallest keys that reach a level, beside plain RSA at that level. */
export function equalSecurity(costs: readonly Cost[]) {
  const kindOf = (cost: Cost) => cost.cipher.replace(/^TLS_|_WITH.*/g, "").replace("_", "-");
  const levels = [...new Set(costs.map((cost) => cost.security_bits))].sort((a, b) => a - b);
  return groupBy(costs, workloadOf).flatMap(({ items: same }) =>
    levels.flatMap((level) => {
      const enough = same.filter((cost) => cost.security_bits >= level);
      const chosen = groupBy(enough, kindOf).map(({ items }) =>
        items.reduce((least, cost) => (cost.security_bits < least.security_bits ? cost : least)),
      );
      const rsa = chosen.find((cost) => kindOf(cost) === "RSA")?.server_cpu_us;
      return chosen.map((cost) => ({
        "security (bits)": level,
        handshake: kindOf(cost),
        suite: cost.suite,
        request: workloadOf(cost),
        "CPU µs": withMargin(cost, "server_cpu_us"),
        "capacity/core": withMargin(cost, "capacity_per_core"),
        "CPU ÷ RSA's": rsa && cost.server_cpu_us ? (cost.server_cpu_us / rsa).toFixed(2) : null,
      }));
    }),
  );
}

/** Keeps the ± of a column under one another. */
function aligned<Row extends object>(rows: Row[]): Row[] {
  const width = (field: string) => Math.max(...rows.map((row) => String(Reflect.get(row, field)).length));
  const pad = ([field, cell]: [string, unknown]) => [
    field,
    /±/.test(String(cell)) ? String(cell).padStart(width(field)) : cell,
  ];
  return rows.map((row) => Object.fromEntries(Object.entries(row).map(pad)));
}

/** `levelled` are the costs to compare at equal security levels too. */
export function costReport(costs: readonly Cost[], levelled: readonly Cost[] = []): string {
  const hasPages = costs.some((cost) => cost.pages_per_s !== cost.requests_per_s);
  const rows = costs.map((cost) => ({
    suite: cost.suite,
    request: workloadOf(cost),
    "requests/s": withMargin(cost, "requests_per_s"),
    ...(hasPages && { "pages/s": tenths(cost.pages_per_s) }),
    "CPU µs": withMargin(cost, "server_cpu_us"),
    "capacity/core": withMargin(cost, "capacity_per_core"),
    "p50 ms": tenths(cost.p50_ms),
    "p90 ms": tenths(cost.p90_ms),
    "p99 ms": tenths(cost.p99_ms),
    rounds: cost.rounds,
    errors: cost.errors,
    limit: cost.limit,
  }));
  const notes = [
    `± is a 95% interval across interleaved rounds. Latency is with ${costs[0]?.concurrency} connections open.`,
    `${captionOf(costs)} Run: ${costs[0]?.run}.`,
    ...warningsOf(costs),
  ];
  return [
    toTable(aligned(rows)),
    ...(levelled.length > 0
      ? [`At equal security levels:\n${toTable(aligned(equalSecurity(levelled)))}`]
      : []),
    `${notes.map(printable).join("\n")}\n`,
  ].join("\n");
}
