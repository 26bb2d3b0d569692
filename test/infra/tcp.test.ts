import "./isolate.ts";
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { test } from "node:test";
import { checkPrivatePorts } from "../../infra/doctor/addresses.ts";
import { checkSites } from "../../infra/doctor/sites.ts";
import { tcpScript } from "../../infra/tcp.ts";
import { parseStudy } from "../../study/file/load.ts";
import { tcpSettings } from "../../tls-endpoints/tcp-settings.ts";
import { waitFor } from "../wait-for.ts";

const ip = (...commands) => execFileSync("ip", ["-batch", "-"], { input: commands.join("\n") });
ip(
  ...["link set lo up", "link add eth0 type veth peer name far", "link set eth0 up", "link set far up"],
  ...["address add 192.0.2.10/24 dev eth0", "route add default via 192.0.2.1"],
  // As a router's advertisement leaves it.
  "route add ::/0 via fe80::1 dev eth0 proto ra expires 1800 hoplimit 64",
  "route add unreachable ::/0 metric 5000",
);

const studyWith = (endpoints) =>
  parseStudy(JSON.stringify({ name: "a", collector: { url: "https://a.example.org" }, endpoints }), "a.yaml");

async function windowFinding(study) {
  const heard = { name: "", arms: study.arms.map(({ id }) => id), ...(await tcpSettings()) };
  return checkSites(study, [heard]).find(({ check }) => check === "window");
}

test("a window is reported only when it is in force for both IP versions", async (t) => {
  const study = studyWith({ initcwnd: 30, congestion: "reno" });
  const { tcp: usual } = await tcpSettings();
  assert.equal(usual.initcwnd, 10);

  ip("route change default via 192.0.2.1 initcwnd 30");
  assert.deepEqual((await tcpSettings()).tcp, { ...usual, initcwnd: undefined });
  const [asked, unasked] = [await windowFinding(study), await windowFinding(studyWith({}))];
  assert.deepEqual([asked.status, unasked.status], ["fail", "warn"]);
  for (const { detail } of [asked, unasked]) assert.match(detail, /IPv4 has 30 and \w+; IPv6 has 10/);

  const script = spawn("sh", ["-c", tcpScript(study)], { stdio: ["ignore", "ignore", "pipe"] });
  t.after(() => script.kill());
  let complaints = "";
  script.stderr.on("data", (text) => (complaints += text));
  await waitFor("both routes", async () => (await windowFinding(study)).status === "ok");
  assert.deepEqual(await tcpSettings(), { tcp: { initcwnd: 30, congestion: "reno" }, problems: [] });
  script.kill();
  await once(script, "exit");
  assert.deepEqual([(await tcpSettings()).tcp, complaints], [usual, ""]);
});

test("doctor tries the ports that the deployment uses", async (t) => {
  const server = createServer((socket) => socket.destroy()).listen(9081, "192.0.2.10");
  t.after(() => server.close());
  await once(server, "listening");
  const [open] = await checkPrivatePorts("192.0.2.10", { collector: 9080, admin: 9081, passed: 9444 });
  assert.match(`${open.status} ${open.detail}`, /^fail Port 9081 .*the dashboard/);
  assert.equal((await checkPrivatePorts("192.0.2.10"))[0].status, "ok");
});
