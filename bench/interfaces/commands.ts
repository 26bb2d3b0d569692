/** Whole commands, each with the start of its own store process. A view's first use is among them. */
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type ViewName, viewNames } from "../../analysis/views/view.ts";
import { Closers } from "../../common/closers.ts";
import { freePortRange } from "../../common/listen.ts";
import { cli, startCli } from "../../test/cli.ts";
import { LIMIT_MS, type Stopwatch } from "./stopwatch.ts";

const ownCommands: Partial<Record<ViewName, string>> = {
  compare: "compare",
  contrast: "compare --between device:mobile,desktop",
  budget: "budget",
};

/** The commands that are not timed here, and why. */
const untimed: Record<string, string> = {
  demo: "it lasts as long as its options ask, and `sweep` times it",
  apply: "it changes a host's services",
  "add-site": "it changes a host's services",
  join: "it waits for another host",
};

const answers = [
  "--help",
  "init --data rehearsal --domain localhost --retention-days 30 --basis none",
  "end --data rehearsal --dry-run",
  "creative --out ad",
  "import probes.csv --data imported",
  ...viewNames.map((name) => ownCommands[name] ?? `report ${name}`),
  "compare --by browser,os",
  "compare --weights weights.csv",
  "report --weights weights.csv",
  "report --metric last_byte",
  "report curve --x chain_bytes --percentile 90",
  "report curve --x payload_kb",
  "report --out report.png",
  "report --out report.pdf",
  "report --out report.html",
  "sql SELECT suite, avg(tls) FROM probes GROUP BY suite",
  "survey report",
  "survey report --top 100000 --trusted",
  "survey report --scans",
  "expire",
];

const jobs = [
  "throughput --suites tls13-x25519,ecdhe-rsa-gcm --payloads 1,10KiB,100KiB --seconds 0.1",
  "model time --seconds 0.02",
  "export draft --out package",
  "export review package",
  "export approve package --reviewer Benchmark",
  "backup copy",
  "restore copy --data restored",
];

const answersAfterJobs = ["model fit", "model predict", "export verify package.zip", "export list"];

async function succeed(args: string[], data: string, cwd?: string) {
  const { code, stdout, stderr } = await cli(["--data", data, ...args], { cwd });
  assert.equal(code, 0, `${args.join(" ")}: ${stdout}${stderr}`);
}

export async function timeCommands(watch: Stopwatch, folder: string, data: string): Promise<void> {
  for (const line of [...answers, ...jobs, ...answersAfterJobs]) {
    const limitMs = jobs.includes(line) ? LIMIT_MS.job : LIMIT_MS.answer;
    const args = line.match(/SELECT.*|\S+/g) ?? [];
    await watch.time(line, () => succeed(args, data, folder), limitMs);
  }
}

/** Until each service is ready, and then `doctor` and the routes that need no credential. */
export async function timeServices(watch: Stopwatch, data: string): Promise<void> {
  const port = await freePortRange(2);
  const url = `http://localhost:${port}`;
  const study = { name: "trial", collector: { url }, endpoints: { port: port + 1 } };
  writeFileSync(join(data, "study.yaml"), JSON.stringify(study));
  const closers = new Closers();
  const start = async (ready: RegExp, ...args: [string, ...string[]]) =>
    closers.own(
      await watch.time(`${args[0]}, until ready`, () => startCli([...args, "--data", data], ready)),
    );
  try {
    const [, admin] = (await start(/Dashboard: (\S+)/, "serve", "--admin-port", "0")).match;
    await start(/Serving/, "endpoints");
    await watch.time("doctor", () => succeed(["doctor"], data), LIMIT_MS.job);
    const scan = ["survey", "scan", `127.0.0.1:${port + 1}`, "--allow-private"];
    await watch.time("survey scan, of one port", () => succeed(scan, data), LIMIT_MS.job);
    const routes = [
      ...["/probe.js", "/notice", "/ad/300x250"].map((path) => [url, path]),
      ...["/healthz", "/readyz", "/metrics"].map((path) => [admin, path]),
    ];
    for (const [origin, path] of routes) {
      await watch.time(`GET ${path}`, async () => assert((await fetch(`${origin}${path}`)).ok, path));
    }
    const post = (path: string, body: object) =>
      watch.time(`POST ${path}`, async () => {
        const headers = {
          "user-agent": "Mozilla/5.0 (X11; Linux x86_64; rv:157.0) Gecko/20100101 Firefox/157.0",
        };
        const response = await fetch(url + path, { method: "POST", headers, body: JSON.stringify(body) });
        assert(response.ok, `${path}: ${response.status}`);
        return response.text();
      });
    const { t } = JSON.parse(await post("/plan", { b: 0 }));
    await post("/beacon", { t, c: 0, p: [] });
  } finally {
    await closers.close();
  }
}

async function commandsUnder(parent: string[]): Promise<string[]> {
  const [, listing = ""] = (await cli([...parent, "--help"])).stdout.split(/^Commands:$/m);
  const commands = [];
  for (const [, name = "", usage] of listing.matchAll(/^ {2}(?!help)([a-z-]+)( \[options\]| [[<])?/gm)) {
    const below = usage ? [] : await commandsUnder([...parent, name]);
    commands.push(...(below.length > 0 ? below : [[...parent, name].join(" ")]));
  }
  return commands;
}

/** Fails when the product has gained a command that this benchmark lacks. */
export async function requireEveryCommand({ laps }: Stopwatch): Promise<void> {
  const isTimed = (command: string) => [...laps.keys()].some((lap) => new RegExp(`^${command}\\b`).test(lap));
  const others = (await commandsUnder([])).filter((command) => !isTimed(command));
  assert.deepEqual(others.sort(), Object.keys(untimed).sort());
}
