import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import fc from "fast-check";
import { probePage } from "../../client/scripts.ts";
import { spawnBound, stopChild } from "../../common/child.ts";
import { freePortRange } from "../../common/listen.ts";
import { parseAccount } from "../../study/account.ts";
import { defineArm } from "../../study/arm.ts";
import { probeHostname } from "../../study/probe-address.ts";
import { vouchedAccount, voucherKey } from "../../study/voucher.ts";
import { X25519 } from "../../tls/code-points.ts";
import { nameIn } from "../../tls-endpoints/client-hello.ts";
import { startEndpoints } from "../../tls-endpoints/endpoints.ts";
import { handshake } from "../../tls-endpoints/handshake.ts";
import { LabAuthority } from "../../tls-endpoints/pki/lab-authority.ts";
import { joinHello, readInitial, writeInitial } from "../../tls-endpoints/quic/initial.ts";
import { proveQuic, quicHello } from "../../tls-endpoints/quic/proof.ts";
import { scratchFolder } from "../scratch.ts";
import { waitFor } from "../wait-for.ts";

const domain = "probe.localhost";
const plain = defineArm("plain", "tls13-x25519", { transport: "quic" });
const large = defineArm("large", "tls13-mlkem", {
  transport: "quic",
  paddingBytes: 9000,
  payloadBytes: 300_000,
});
const patient = { ...defineArm("patient", "tls13-p256", { transport: "quic" }), quicTimeoutMs: 2500 };
const authority = new LabAuthority();
const key = voucherKey("secret");
const attempts = [];
const endpoints = await startEndpoints({
  study: { arms: [plain, large, patient], certificates: {}, endpoints: { domain }, timeout_ms: 5000 },
  authority,
  content: { probePage: probePage() },
  voucherKey: key,
  onReport: (report) => attempts.push(...report.attempts),
});
after(() => endpoints.close());
const target = { host: "127.0.0.1", port: endpoints.ports[0], domain };
const probe = (arm, ticket) => ({ ticket, position: 1, definition: arm.definition });
const hostOf = (arm, ticket) => probeHostname(`h3.${domain}`, probe(arm, ticket));

// Passes one client's datagrams on, and notes what the endpoints send back.
const tap = createSocket("udp4");
const tapped = [];
let tapClient;
tap.on("message", (bytes, from) => {
  if (from.port === target.port) tapped.push({ at: performance.now(), hex: bytes.toString("hex") });
  else tapClient = from.port;
  tap.send(bytes, from.port === target.port ? tapClient : target.port, target.host);
});
await once(tap.bind(0, target.host), "listening");
after(() => tap.close());

// Caddy's proxy is an HTTP/3 client. Each of its ports keeps one connection, made for one hostname.
const names = [hostOf(plain, "one"), hostOf(large, "two"), hostOf(patient, "tapped")];
const firstPort = await freePortRange(names.length);
const folder = scratchFolder();
writeFileSync(join(folder, "roots.pem"), authority.roots.join(""));
const proxyTo = (server_name) => ({
  handler: "reverse_proxy",
  upstreams: [{ dial: `127.0.0.1:${server_name === names[2] ? tap.address().port : target.port}` }],
  headers: { request: { set: { Host: ["{http.request.header.wanted}"] } } },
  transport: {
    protocol: "http",
    versions: ["3"],
    tls: { server_name },
  },
});
const servers = names.map((name, index) => [
  index,
  { listen: [`127.0.0.1:${firstPort + index}`], routes: [{ handle: [proxyTo(name)] }] },
]);
const client = spawnBound(["caddy", "run", "--config", "-"], {
  stdio: ["pipe", "ignore", "ignore"],
  env: {
    ...process.env,
    XDG_CONFIG_HOME: folder,
    XDG_DATA_HOME: folder,
    SSL_CERT_FILE: join(folder, "roots.pem"),
  },
});
client.stdin.end(
  JSON.stringify({ admin: { disabled: true }, apps: { http: { servers: Object.fromEntries(servers) } } }),
);
after(() => stopChild(client));

async function get(index, wanted = names[index]) {
  const ask = () => fetch(`http://127.0.0.1:${firstPort + index}/`, { headers: { wanted } }).catch(() => {});
  const body = Buffer.from(await (await waitFor("the client", ask)).arrayBuffer());
  return { body, line: body.toString("latin1").split(/<\/?title>/)[1] };
}

test("arms that share a UDP port are each served over HTTP/3, with their own group, chain and payload", async () => {
  assert.deepEqual(endpoints.unserved, []);
  for (const arm of [plain, large]) await proveQuic(arm, target);
  await assert.rejects(proveQuic({ ...plain, group: "P-256" }, target), /chose X25519, not P-256/);

  const [small, big] = [await get(0), await get(1)];
  const first = parseAccount(vouchedAccount(key, probe(plain, "one"), small.line));
  const second = parseAccount(vouchedAccount(key, probe(large, "two"), big.line));
  assert.deepEqual([first.transport, first.resumed, first.reused], ["quic", false, false]);
  assert.equal(second.chain_bytes - first.chain_bytes, 9000);
  assert.equal(big.body.length, 300_000);
});

test("a probe that is sent down another's connection gets no voucher of its own", async () => {
  const { line } = await get(0, hostOf(plain, "later"));
  assert.equal(vouchedAccount(key, probe(plain, "later"), line), undefined);
  assert.equal(parseAccount(vouchedAccount(key, probe(plain, "one"), line)).reused, true);
});

test("a connection closes after its study's limit, and says so often enough for a lossy link", async () => {
  const askedAt = performance.now();
  await get(2);
  const copiesOf = ({ hex }) => tapped.filter((packet) => packet.hex === hex);
  const closing = await waitFor("four copies", () => tapped.find((packet) => copiesOf(packet).length === 4));
  assert.ok(closing.at - askedAt >= 2500);
  assert.equal(new Set(tapped.map(({ hex }) => hex)).size, tapped.length - 3, "nothing else is repeated");
});

test("a hello is found however it is cut up, and a damaged packet is not read", () => {
  const hello = quicHello(names[0], [X25519]);
  const cuts = fc.uniqueArray(fc.integer({ min: 1, max: hello.length - 1 }), { minLength: 1, maxLength: 12 });
  const property = fc.property(cuts, fc.nat(1199), (places, damaged) => {
    const id = randomBytes(8);
    const endOf = (start) => Math.min(hello.length, ...places.filter((place) => place > start));
    const pieces = [...places, 0].map((start) => [start, hello.subarray(start, endOf(start))]);
    const packets = [writeInitial(id, 0, pieces.slice(0, 1)), writeInitial(id, 1, pieces.slice(1))];
    const [early, late] = packets.map((packet) => readInitial(packet, "client", id));
    assert.equal(joinHello(late), undefined);
    assert.equal(nameIn(joinHello([...late, ...early, ...early])), names[0]);
    packets[0][damaged] ^= 1;
    assert.equal(readInitial(packets[0], "client", id), undefined);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test("each way of not using QUIC is reported, unless the probe was served after all", async () => {
  const refusedAfter = async (ticket) => {
    const start = performance.now();
    await assert.rejects(
      handshake(plain, target, { servername: hostOf(plain, ticket) }),
      /unrecognized name/,
    );
    return performance.now() - start;
  };
  // Firefox drops QUIC at any answer over TCP, so none may come soon.
  assert.ok(Math.min(...(await Promise.all(["tcp", "one"].map(refusedAfter)))) > 1900);
  for (const ticket of ["deaf", "gaveup"]) {
    const socket = createSocket("udp4");
    const send = (bytes) => new Promise((sent) => socket.send(bytes, target.port, target.host, sent));
    for (const junk of [Buffer.alloc(0), Buffer.of(0xc0), Buffer.alloc(1200, 0xc0)]) await send(junk);
    const answered = once(socket, "message");
    await send(writeInitial(randomBytes(8), 0, [[0, quicHello(hostOf(plain, ticket), [X25519])]]));
    await answered;
    if (ticket === "gaveup") await send(writeInitial(randomBytes(8), 1, []));
    socket.close();
  }
  await endpoints.close();
  const failures = attempts.filter(({ position }) => position === 1).map((a) => `${a.ticket} ${a.failure}`);
  assert.deepEqual(failures.sort(), ["deaf udp_lost", "gaveup quic_failed", "tcp tcp_only"]);
});
