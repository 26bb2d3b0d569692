/** The load generator beside wrk and ab. Each has one core, and loads one nginx worker on another. */
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { coresOf, pin, watch, withDescendants } from "../common/cores.ts";
import { startGenerators } from "../server-cost/load-test/generators.ts";
import { serverCore } from "../server-cost/load-test/servers.ts";
import { payloadWorkload, writeSite } from "../server-cost/load-test/site.ts";
import { mean } from "../server-cost/report/rounds.ts";
import { type Arm, defineArm } from "../study/arm.ts";
import { startNginx } from "../test/server-cost/nginx.ts";
import { type Benchmark, type Case, higherIsBetter, lowerIsBetter } from "./case.ts";

const CONCURRENCY = 16;
const PATH = "/payload-1024.bin";
const TICKS_A_SECOND = 100;

interface Result {
  rate: number;
  generatorUs: number;
  serverUs: number;
}

const peers = {
  wrk: {
    options: ["-t1", `-c${CONCURRENCY}`, "-d1", "-H", "Connection: close"],
    done: /(\d+) requests in ([\d.]+)s/,
  },
  ab: {
    options: [`-c${CONCURRENCY}`, "-t1", "-q"],
    done: /tests: +([\d.]+) seconds\s+Complete requests: +(\d+)/,
  },
};

/** The user and system time of children that have ended. */
function childSeconds(): number {
  const fields = readFileSync("/proc/self/stat", "utf8").split(") ")[1]?.split(" ") ?? [];
  return (Number(fields[13]) + Number(fields[14])) / TICKS_A_SECOND;
}

async function runPeer(name: keyof typeof peers, port: number, serverPid: number): Promise<Result> {
  const [before, server] = [childSeconds(), watch([serverPid])];
  const command = [
    "-c",
    String(coresOf(process.pid)[0]),
    name,
    ...peers[name].options,
    `https://127.0.0.1:${port}${PATH}`,
  ];
  const { stdout } = await promisify(execFile)("taskset", command);
  const numbers = (peers[name].done.exec(stdout) ?? []).slice(1).map(Number);
  const [requests = 0, seconds = 1] = name === "wrk" ? numbers : numbers.reverse();
  return {
    rate: requests / seconds,
    generatorUs: ((childSeconds() - before) * 1e6) / requests,
    serverUs: (Number(server(seconds)?.cpu_s) * 1e6) / requests,
  };
}

export const run: Benchmark = async ({ quick }) => {
  const arms = ["rsa-rsa-gcm", "ecdhe-ecdsa-gcm", "tls13-x25519"].map((id) => defineArm(id, id));
  const root = mkdtempSync(join(tmpdir(), "firstflight-bench-"));
  writeSite(root, [payloadWorkload(1024)], new URL("https://localhost"));
  const nginx = await startNginx(arms, root);
  const generators = startGenerators(serverCore(), 1);

  async function runOurs(arm: Arm): Promise<Result> {
    const text = `GET ${PATH} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n`;
    const requests = [{ hostname: "127.0.0.1", method: "GET", text }];
    const address = { host: "127.0.0.1", port: nginx.portOf(arm) };
    // It sleeps between events, as the peers do, so that their CPU times can be compared.
    const job = { arm, address, requests, concurrency: CONCURRENCY, ms: 1000, polls: false };
    const turn = await generators.turn(job, [nginx.pid]);
    if (Object.keys(turn.errors).length > 0) throw new Error(JSON.stringify(turn.errors));
    const rate = turn.requests / turn.seconds;
    return {
      rate,
      generatorUs: (turn.generator_busy * 1e6) / rate,
      serverUs: (Number(turn.server_cpu_s) * 1e6) / turn.requests,
    };
  }

  try {
    const cases: Case[] = [];
    for (const arm of arms) await runOurs(arm);
    pin(withDescendants([nginx.pid]), serverCore());
    for (const arm of arms) {
      const results = { ours: [] as Result[], wrk: [] as Result[], ab: [] as Result[] };
      for (let round = 0; round < (quick ? 2 : 5); round++) {
        results.ours.push(await runOurs(arm));
        for (const name of ["wrk", "ab"] as const)
          results[name].push(await runPeer(name, nginx.portOf(arm), nginx.pid));
      }
      for (const name of ["wrk", "ab"] as const) {
        const both = (field: keyof Result) => {
          const [ours = 0, peer = 0] = [results.ours, results[name]].map((each) =>
            mean(each.map((result) => result[field])),
          );
          return { ours: Math.round(ours), peer: Math.round(peer) };
        };
        const server = both("serverUs");
        const note = `nginx spent ${server.ours} µs a connection under ours, and ${server.peer} under ${name}`;
        cases.push(
          lowerIsBetter({
            case: `${arm.id}: generator CPU, against ${name}`,
            unit: "µs",
            ...both("generatorUs"),
          }),
          higherIsBetter({
            case: `${arm.id}: rate reached, against ${name}`,
            unit: "requests/s",
            ...both("rate"),
            note,
          }),
        );
      }
    }
    return cases;
  } finally {
    await Promise.all([generators.close(), nginx.close()]);
    rmSync(root, { recursive: true, force: true });
  }
};
