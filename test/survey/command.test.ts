import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { binary, cli } from "../cli.ts";
import { heldDataFolder } from "../held-store.ts";
import { scratchFolder } from "../scratch.ts";
import { waitFor } from "../wait-for.ts";
import { authority, chain, kept, names } from "./fixture.ts";
import { startScripted } from "./scripted-server.ts";
import { fileWith } from "./servers.ts";

const folder = await heldDataFolder();
const usual = { chain, suites: [0xc02f, 0x0033], dhBits: 2048 };
const scanArgs = (data, ...args) => [
  "--data",
  data,
  "survey",
  "scan",
  "--resolver",
  names.address,
  "--timeout",
  "60",
  ...args,
];
const rowsOf = (text) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

async function scan(data, ...args) {
  const result = await cli(scanArgs(data, "--format", "json", ...args));
  return { ...result, rows: rowsOf(result.stdout).sort((a, b) => a.rank - b.rank) };
}

describe("survey scan", { concurrency: 2 }, () => {
  test("prints one JSON line a host, and stores the same", async () => {
    const { port } = await kept(startScripted(usual));
    const roots = fileWith(authority.roots.join(""));
    const { code, rows } = await scan(
      folder,
      `site.test:${port}`,
      "--allow-private",
      "--roots",
      roots,
      "--scan",
      "one",
    );
    const [{ host, status, suites, dh_bits, chains }] = rows;
    assert.deepEqual(
      [code, host, rows[0].port, status, dh_bits, chains[0].trusted],
      [0, "site.test", port, "ok", [2048], "yes"],
    );
    assert.deepEqual(
      [suites[0].protocol, suites[0].id, suites[0].name],
      ["TLSv1.2", "0xC02F", "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"],
    );
    const stored = (format) =>
      cli(["--data", folder, "survey", "report", "--scan", "one", "--hosts", "--format", format]);
    assert.deepEqual(rowsOf((await stored("json")).stdout), rows);
    assert.match(
      (await stored("table")).stdout,
      /DH sizes +2048 bits; weaker than the key: no[\s\S]*0x0033 +TLS_DHE_RSA/,
    );
    assert.match((await stored("csv")).stdout, /^host,port,.*\nsite\.test,.*TLSv1\.2:0xC02F TLSv1\.2:0x0033/);
  });

  test("refuses loopback by default, by address and after DNS, without connecting", async () => {
    const { port, seen } = await kept(startScripted(usual));
    const hosts = ["127.0.0.1", "site.test", "localhost", "[::ffff:127.0.0.1]", "[::1]"].map(
      (host) => `${host}:${port}`,
    );
    const { code, rows, stderr } = await scan(folder, ...hosts);
    assert.deepEqual(
      [code, rows.map(({ status }) => status), seen.connections],
      [1, hosts.map(() => "private"), 0],
    );
    assert.match(stderr, /--allow-private/);
  });

  test("leaves alone what the blocklists name, even with --allow-private", async () => {
    const data = scratchFolder();
    const { port, seen } = await kept(startScripted(usual));
    writeFileSync(join(data, "blocklist.txt"), "# asked us to stop\nquiet.site.test\n");
    const list = fileWith(`a.quiet.site.test:${port}\nsite.test:${port}\n`);
    const { rows } = await scan(
      data,
      "--list",
      list,
      "--allow-private",
      "--blocklist",
      fileWith("127.0.0.0/31"),
    );
    assert.deepEqual(
      [rows.map(({ status }) => status), seen.connections],
      [["blocklisted", "blocklisted"], 0],
    );
    assert.ok(!names.asked.some((name) => name.includes("quiet")));
  });

  test("takes a ranked list with URLs and duplicates, and falls back to www", async () => {
    const { port } = await kept(startScripted(usual));
    const hosts = ["site.test", "only.test", "moved.test", "nowhere.test"].map((host) => `${host}:${port}`);
    const lines = [...hosts, `HTTPS://Site.Test:${port}/a?b`, "no such thing"].map(
      (host, index) => `${index + 1},${host}\r\n`,
    );
    const { rows, stderr } = await scan(folder, "--list", fileWith(lines.join("")), "--allow-private");
    assert.deepEqual(
      rows.map(({ rank, name, status }) => [rank, name, status]),
      [
        [1, "site.test", "ok"],
        [2, "www.only.test", "ok"],
        [3, "www.moved.test", "ok"],
        [4, "nowhere.test", "invalid_hostname"],
        [6, "no such thing", "invalid_hostname"],
      ],
    );
    assert.match(stderr, /6\/6/);
  });

  for (const signal of ["SIGINT", "SIGKILL"]) {
    test(`resumes after ${signal}, and records nothing of the host that it was on`, async () => {
      const data = scratchFolder();
      let isStalling = true;
      const intercept = ({ extensions }) => isStalling && extensions.get(0)?.includes("c.site");
      const { port, seen } = await kept(startScripted({ ...usual, intercept }));
      const list = fileWith(
        ["a", "b", "c", "d"].map((name, index) => `${index + 1},${name}.site.test:${port}\n`).join(""),
      );
      const args = ["--list", list, "--allow-private", "--concurrency", "1"];
      const stored = async () =>
        JSON.parse((await cli(["--data", data, "survey", "report", "--scans", "--format", "json"])).stdout);

      const child = spawn(process.execPath, [binary, ...scanArgs(data, ...args)], { stdio: "ignore" });
      await waitFor("the third host", () => seen.hellos.some(intercept));
      if (signal === "SIGKILL")
        await waitFor("two stored hosts", async () => (await stored())[0].hosts === 2);
      child.kill(signal);
      assert.notEqual((await once(child, "exit"))[0], 0);

      isStalling = false;
      const { rows, stderr } = await scan(data, ...args);
      assert.deepEqual(
        rows.map(({ host, status }) => [host, status]),
        [
          ["c.site.test", "ok"],
          ["d.site.test", "ok"],
        ],
      );
      assert.match(stderr, /Resuming/);
      assert.deepEqual(
        (await stored()).map(({ hosts, finished }) => [hosts, finished]),
        [[4, true]],
      );
      if (signal === "SIGINT") assert.equal((await scan(data, ...args)).rows.length, 4);
    });
  }

  test("an address with no route is unreachable", () => {
    const script = 'ip link set lo up && ip route add unreachable 127.9.9.9 table local && exec "$@"';
    const command = [
      process.execPath,
      binary,
      ...scanArgs(scratchFolder(), "127.9.9.9", "--allow-private", "--format", "json"),
    ];
    const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
    const output = execFileSync(
      "unshare",
      ["--map-root-user", "--net", "sh", "-c", script, "sh", ...command],
      { env, stdio: "pipe" },
    );
    assert.equal(JSON.parse(output).status, "unreachable");
  });

  test("names the cause and the cure of bad input", async () => {
    const cases = [
      [[], /Name a host, or give --list/],
      [["--list", join(folder, "absent.csv")], /Cannot read .*absent\.csv/],
      [["--list", fileWith("# nothing\n")], /names no host/],
      [["site.test", "--blocklist", fileWith("127.0.0.0/33")], /line 1: "127\.0\.0\.0\/33" is not/],
      [["site.test", "--roots", fileWith("text")], /Give the roots as PEM/],
    ];
    for (const [args, message] of cases) {
      const { code, stderr } = await scan(folder, ...args);
      assert.equal(code, 1);
      assert.match(stderr, message);
    }
  });
});
