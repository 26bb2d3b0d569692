// node load.ts DATA SECONDS_A_TURN: runs on a deployment's own host, and prints what its impressions cost, as JSON.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { type ClientHttp2Session, connect as connectHttp2 } from "node:http2";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { connect, createSecureContext } from "node:tls";
import { analystToken } from "../../server/analyst/credential.ts";
import { loadStudy } from "../../study/file/load.ts";
import { planProbes } from "../../study/plan.ts";
import { probeUrl } from "../../study/probe-address.ts";
import { LOADED, type Plan, type ProbeResult } from "../../study/wire.ts";
import { USER_AGENT } from "../../test/infra/user-agent.ts";

const [VIEWERS, TICKS_A_SECOND] = [16, 100];
const [data = "", seconds] = process.argv.slice(2);
const study = loadStudy(join(data, "study.yaml"));
// Verifying would cost only this generator, which shares the cores.
const secureContext = createSecureContext({ ecdhCurve: "X25519:X25519MLKEM768:P-256" });
const open = (url: string, protocol: string) =>
  connect({
    ...{ host: "127.0.0.1", port: 443, servername: new URL(url).hostname },
    ...{ ALPNProtocols: [protocol], secureContext, rejectUnauthorized: false },
  });

async function probe(url: string): Promise<ProbeResult> {
  const socket = open(url, "http/1.1");
  const marks = [performance.now(), performance.now()];
  await once(socket, "secureConnect");
  marks.push(performance.now(), performance.now());
  socket.write(`GET / HTTP/1.1\r\nHost: ${new URL(url).host}\r\n\r\n`);
  const account = /<title>(.*?)<\/title>/.exec(await text(socket))?.[1];
  if (!account) throw new Error("A probe got no page.");
  return [LOADED, 0, account, [...marks, performance.now(), performance.now()]];
}

async function post(front: ClientHttp2Session, path: string, body: object): Promise<string> {
  const headers = {
    ":method": "POST",
    ":path": path,
    "user-agent": USER_AGENT,
    "content-type": "text/plain",
  };
  const request = front.request(headers).end(JSON.stringify(body));
  const [{ ":status": status }] = await once(request, "response");
  if (status > 204) throw new Error(`${path} answered ${status}.`);
  return text(request);
}

/** The collector turns viewers away, to keep the endpoints below full load. */
async function plan(front: ClientHttp2Session): Promise<Plan> {
  for (; ; await setTimeout(100)) {
    const answer = await post(front, "/plan", { b: 1 });
    if (answer) return JSON.parse(answer);
  }
}

async function impression(): Promise<void> {
  const { url } = study.collector;
  const front = connectHttp2(url, { createConnection: () => open(url, "h2") });
  const { t, u } = await plan(front);
  const p = [];
  let sent: Promise<string> | undefined;
  // As in the banner, a beacon travels beside the start of the next probe.
  for (const address of u) {
    p.push(await probe(address));
    await sent;
    sent = post(front, "/beacon", { t, c: 0, p });
  }
  await sent;
  front.close();
}

async function handshakes(): Promise<void> {
  const ticket = `check${randomBytes(6).toString("hex")}`;
  for (const [position, { arm }] of planProbes(study, study.arms).entries())
    await probe(probeUrl(study, arm, ticket, position));
}

/** Sums a number from a file of each other process on this host. */
function sumOverServices(file: string, read: (content: string) => number): number {
  const ours = readlinkSync("/proc/self/ns/net");
  const pids = readdirSync("/proc").filter((name) => Number(name) > 0 && Number(name) !== process.pid);
  return pids.reduce((sum, pid) => {
    try {
      return (
        sum +
        (readlinkSync(`/proc/${pid}/ns/net`) === ours
          ? read(readFileSync(`/proc/${pid}/${file}`, "utf8"))
          : 0)
      );
    } catch {
      return sum;
    }
  }, 0);
}
const cpuSeconds = () =>
  sumOverServices("stat", (line) => {
    const fields = line.slice(line.lastIndexOf(")") + 2).split(" ");
    return (Number(fields[11]) + Number(fields[12])) / TICKS_A_SECOND;
  });
const megabytes = () =>
  sumOverServices("smaps_rollup", (all) => Number(/^Pss: +(\d+)/m.exec(all)?.[1] ?? 0) * 0.001024);

const nothing = () => ({ count: 0, seconds: 0, cpuSeconds: 0 });
async function turn(work: () => Promise<void>, totals = nothing(), ms = 1000 * Number(seconds)) {
  const [start, cpu] = [performance.now(), cpuSeconds()];
  const viewer = async () => {
    for (; performance.now() < start + ms; totals.count++) await work();
  };
  await Promise.all(Array.from({ length: VIEWERS }, viewer));
  totals.seconds += (performance.now() - start) / 1000;
  totals.cpuSeconds += cpuSeconds() - cpu;
}

const [whole, alone] = [nothing(), nothing()];
await turn(handshakes, nothing(), 2000);
await turn(handshakes, alone);
// That load came with no plans, so the collector now admits few viewers. It needs a turn to find the endpoints' real room.
await turn(impression);
for (let turns = 2; turns > 0; turns--) await turn(impression, whole);

// Apart from the timed turns, so that an analyst's queries count in the memory and not in the rate.
let peakMegabytes = 0;
const sampler = setInterval(() => (peakMegabytes = Math.max(peakMegabytes, megabytes())), 250);
const dashboard = async () => {
  const headers = { authorization: `Bearer ${analystToken(data)}` };
  for (const path of process.argv.slice(4)) {
    const response = await fetch(`http://127.0.0.1:8081${path}`, { headers });
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
    await response.arrayBuffer();
  }
};
await Promise.all([turn(impression), dashboard()]);
clearInterval(sampler);
await turn(handshakes, alone);
console.log(JSON.stringify({ whole, alone, peakMegabytes }));
