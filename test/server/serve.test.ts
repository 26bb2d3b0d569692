import assert from "node:assert/strict";
import { once } from "node:events";
import { closeSync, openSync, rmSync, statSync, writeFileSync, writeSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { analystToken } from "../../server/analyst/credential.ts";
import { cli } from "../cli.ts";
import { password, startClickHouse } from "../clickhouse.ts";
import { scratchFolder } from "../scratch.ts";
import { waitFor } from "../wait-for.ts";
import {
  assertCountersAddUp,
  chrome,
  filesIn,
  metric,
  probeOf,
  serve,
  studyText,
  unlimited,
} from "./fixture.ts";

async function sql(folder, query, env) {
  const { stdout, stderr, code } = await cli(["sql", query, "--format", "json", "--data", folder], { env });
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout);
}
const okProbes = async (folder, env) =>
  (await sql(folder, "SELECT count() AS n FROM probes WHERE outcome = 'ok'", env))[0].n;
const metrics = async ({ admin }) => (await fetch(`${admin}/metrics`)).text();
const shipped = (server) =>
  waitFor("an empty spool", async () => metric(await metrics(server), "spool_rows") === 0);

test("serve", async (t) => {
  const folder = scratchFolder();
  const server = await serve(t, folder);
  const status = async (url, headers) => (await fetch(url, { headers })).status;

  await t.test(
    "has health and metrics on the admin port alone, and a dashboard that needs its token",
    async () => {
      for (const path of ["/healthz", "/readyz", "/metrics"]) {
        assert.deepEqual([await status(server.admin + path), await status(server.url + path)], [200, 404]);
      }
      assert.equal(await status(`${server.url}/probe.js`), 200);
      assert.equal(await status(`${server.admin}/`), 401);
      const token = analystToken(folder);
      assert.equal(await status(`${server.admin}/login`, { authorization: `Bearer ${token}` }), 200);
      assert.ok(!server.log().includes(token));
      for (const name of ["endpoint-report", "impression-key"]) {
        assert.equal(statSync(join(folder, "secrets", name)).mode & 0o777, 0o600);
      }
    },
  );

  await t.test("lets other commands read, and refuses a second serve", async () => {
    await server.beacon(await server.plan());
    await shipped(server);
    assert.equal(await okProbes(folder), 9);
    const second = await cli(["serve", "--data", folder, "--port", "0", "--admin-port", "0"]);
    assert.deepEqual([second.code, /already running/.test(second.stderr)], [1, true]);
    const clash = await cli(["serve", "--data", scratchFolder(), "--port", new URL(server.url).port]);
    assert.deepEqual([clash.code, /another program is using it/.test(clash.stderr)], [1, true]);
  });

  await t.test("follows an edited study, and keeps the old one when the edit is bad", async () => {
    const edit = (text, sign) => {
      const from = server.log().length;
      writeFileSync(server.studyFile, text);
      return waitFor(sign, () => sign.test(server.log().slice(from)));
    };
    await edit(studyText({ paused: true }), /Loaded.*paused/);
    await edit("sample: lots", /Keeping the study as it was.*study\.yaml:1/);
    await edit(studyText({ collector: { country_database: "none.mmdb" } }), /Keeping the study.*none\.mmdb/);
    assert.equal((await server.post("/plan", { b: 0 })).status, 204);
    await edit(studyText(), /Loaded/);
    await server.plan();
    await edit("arms: [unclosed\npaused: false", /Keeping the study as it was\./);
    await server.plan();
    await edit("arms: [unclosed\npaused: true # stop", /Keeping the study as it was, but paused/);
    assert.equal((await server.post("/plan", { b: 0 })).status, 204);
    await edit(`${studyText()}\n# end`, /Loaded/);
    await server.plan();
  });

  await t.test("on SIGTERM finishes the beacon in hand, and stores it", async () => {
    const body = JSON.stringify(server.beaconOf(await server.plan()));
    const before = metric(await metrics(server), 'requests_received_total{route="beacon"}');
    const socket = connect(Number(new URL(server.url).port), "127.0.0.1");
    socket.write(
      `POST /beacon HTTP/1.1\r\nHost: x\r\nContent-Length: ${body.length}\r\n\r\n${body.slice(0, 9)}`,
    );
    await waitFor(
      "the request to begin",
      async () => metric(await metrics(server), 'requests_received_total{route="beacon"}') > before,
    );
    const stopped = server.stop();
    await waitFor("the listener to close", () =>
      status(server.url).then(
        () => false,
        () => true,
      ),
    );
    socket.write(body.slice(9));
    assert.match(String(await once(socket, "data")), /^HTTP\/1.1 204/);
    assert.equal(await stopped, 0);
    assert.equal(await okProbes(folder), 18);
  });
});

test("nothing about a viewer reaches a table, the spool or a log, from good or failing requests", async (t) => {
  const clickhouse = await startClickHouse();
  t.after(clickhouse.stop);
  const folder = scratchFolder();
  const collector = { trusted_proxies: ["127.0.0.1"], plans_per_address_per_minute: 5 };
  const server = await serve(t, folder, { collector }, clickhouse);
  // With the store away, every row stays in the spool to be searched.
  await clickhouse.nodes[0].kill();
  const secrets = ["canary", "203.0.113.9", "cb00:7109", "2001:db8", "AppleWebKit", password];
  const attempts = [];
  const agents = [
    `${chrome} canary-agent/1.0`,
    "canary-browser/7.0 (canary-os)",
    `canary${"(".repeat(5000)}`,
  ];
  for (const [index, address] of ["203.0.113.9", "::ffff:203.0.113.9", "[2001:db8::9]:4431"].entries()) {
    const headers = {
      "user-agent": agents[index],
      "x-forwarded-for": address,
      referer: "https://canary.example/page",
      origin: "https://canary.example",
      cookie: "id=canary-cookie",
    };
    const plan = await server.plan({ b: 0, c: "canary-campaign", extra: "canary" }, headers);
    const { ticket } = probeOf(plan.u[0]);
    secrets.push(ticket.slice(4, 20), ...plan.t.split(".").slice(2));
    attempts.push({ ticket, position: 0, failure: "stalled" });
    const beacon = server.beaconOf(plan);
    beacon.p[0][2] = `canary,canary,${address},canary,canary,canary,canary`;
    for (const body of [
      { ...beacon, url: "canary" },
      { ...beacon, t: "canary" },
      `canary ${address}`,
      "canary".repeat(9000),
    ]) {
      for (const path of ["/beacon?canary", "/plan?canary", "/endpoint-report", "/canary", "/%canary"]) {
        if (index === 2 || !path.startsWith("/plan")) await server.post(path, body, headers).catch(() => {});
      }
    }
    await server.post("/plan", "{}", { ...headers, "content-type": "canary" });
    await fetch(`${server.admin}/canary`, { headers });
  }
  for (const text of [
    "canary 203.0.113.9\r\n\r\n",
    "POST /beacon HTTP/1.1\r\nHost: canary\r\nContent-Length: 99\r\n\r\ncanary",
  ]) {
    await once(
      connect(Number(new URL(server.url).port), "127.0.0.1")
        .end(text)
        .resume(),
      "close",
    );
  }
  await server.report({ attempts });

  const spool = filesIn(join(folder, "spool"));
  assert.ok(
    spool.some(([, bytes]) => bytes.includes("Windows")),
    "the spool holds the rows",
  );
  await clickhouse.nodes[0].start();
  await waitFor(
    "the outage to be noticed and to end",
    async () => metric(await metrics(server), "spool_out_total") >= 9,
  );
  const lastMetrics = await metrics(server);
  assertCountersAddUp(lastMetrics);
  await server.stop();
  const texts = [["log", server.log()], ["metrics", lastMetrics], ...spool, ...filesIn(folder)];
  const stored = {};
  for (const { name } of await sql(folder, "SHOW TABLES", clickhouse.env)) {
    stored[name] = await sql(folder, `SELECT * FROM ${name}`, clickhouse.env);
    texts.push([name, JSON.stringify(stored[name])]);
  }
  assert.deepEqual([stored.probes.length, stored.attempts.length], [27, 3]);
  for (const [place, text] of texts)
    for (const secret of secrets) assert.ok(!text.includes(secret), `${secret} is in ${place}`);
});

test("with a full disk serve answers 503, stays up, and recovers by itself", async (t) => {
  // A small disk of its own, in a mount namespace that ends with the command.
  const folder = scratchFolder();
  const mount =
    'mkdir "$0/spool" "$0/store" "$0/disk" && mount -t tmpfs -o size=24m none "$0/disk" && for part in spool store; do mkdir "$0/disk/$part" && mount --bind "$0/disk/$part" "$0/$part"; done && exec "$@"';
  const wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, folder];
  const server = await serve(t, folder, { collector: { ...unlimited, disk_reserve_mb: 1 } }, { wrapper });
  const inside = join(`/proc/${server.child.pid}/root`, folder);
  const plans = await Promise.all(Array.from({ length: 60 }, () => server.plan()));
  await shipped(server);

  const filler = openSync(join(inside, "disk/filler"), "w");
  const fill = () =>
    assert.throws(() => {
      for (;;) writeSync(filler, Buffer.alloc(1 << 16));
    }, /ENOSPC/);
  const refused = [];
  for (const plan of plans) {
    fill();
    const answer = await server.beacon(plan);
    assert.ok(answer === 204 || answer === 503);
    if (answer === 503) refused.push(plan);
  }
  assert.ok(refused.length > 0);
  await waitFor("the disk to be noticed", async () => {
    fill();
    return metric(await metrics(server), "disk_free_bytes") < 1e6;
  });
  assert.equal((await server.post("/plan", { b: 0 })).status, 503);
  assert.deepEqual(
    [(await fetch(`${server.admin}/healthz`)).status, (await fetch(`${server.admin}/readyz`)).status],
    [200, 503],
  );

  closeSync(filler);
  rmSync(join(inside, "disk/filler"));
  await waitFor("readiness", async () => (await fetch(`${server.admin}/readyz`)).ok);
  for (const plan of refused) assert.equal(await server.beacon(plan), 204);
  await server.plan();
  await shipped(server);
  assert.equal(await okProbes(inside), plans.length * 9);
  await waitFor("the refusals to be tallied", async () => {
    const [{ n }] = await sql(
      inside,
      "SELECT sum(count) AS n FROM tallies FINAL WHERE route = 'beacon' AND reason = 'disk_full'",
    );
    return n === refused.length;
  });
  assertCountersAddUp(await metrics(server));
  assert.equal(await server.stop(), 0);
});
