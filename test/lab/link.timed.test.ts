// The packet link against arithmetic, with no browser.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { listen } from "../../common/listen.ts";
import { FAR } from "../../lab/addresses.ts";
import { startPacketLink } from "../../lab/packet-link.ts";
import { repeat } from "./fixture.ts";

// A segment holds 1448 bytes in a packet of 1500.
const [SEGMENT, PACKET] = [1448, 1500];

/** Reads as many bytes as the request's first four say, and sends as many as the next four do. */
const server = createServer((socket) => {
  let first: Buffer;
  socket.on("data", (bytes) => {
    first ??= bytes;
    if (socket.bytesRead === first.readUInt32BE()) socket.end(Buffer.alloc(first.readUInt32BE(4)));
  });
});
const echo = createSocket({ type: "udp4", recvBufferSize: 2 ** 22 });
echo.on("message", (bytes, { port }) => echo.send(bytes, port, "127.0.0.1"));
await once(echo.bind(0, "127.0.0.1"), "listening");

const link = await startPacketLink();
await link.open({ port: 443, target: await listen(server) });
await link.open({ port: 443, target: echo.address().port, protocol: "udp" });

const client = `
  const calls = {
    transfer: (up, down) => new Promise((resolve) => {
      const socket = net.connect({ host: "${FAR}", port: 443, noDelay: true }, () => {
        const [request, started] = [Buffer.alloc(up), performance.now()];
        request.writeUInt32BE(up), request.writeUInt32BE(down, 4), socket.write(request);
        socket.on("data", () => socket.bytesRead === down && resolve(performance.now() - started));
      });
    }),
    async echoed(count, bytes) {
      const [socket, heard] = [dgram.createSocket({ type: "udp4", recvBufferSize: 2 ** 22 }), []];
      socket.on("message", (text) => heard.push(Number(text)));
      for (let n = 0; n < count; n++)
        await new Promise((sent) => socket.send(String(n).padEnd(bytes), 443, "${FAR}", () => n % 20 ? sent() : setTimeout(sent, 1)));
      // A busy machine only delays the echoes, so this waits until they have stopped coming.
      for (let before; before !== heard.length; await timers.promises.setTimeout(500)) before = heard.length;
      return heard;
    },
    reach: (host) => new Promise((resolve) => net.connect(443, host).on("error", ({ code }) => resolve(code))),
  };
  readline.createInterface(process.stdin).on("line", async (line) => {
    const [name, ...args] = JSON.parse(line);
    console.log(JSON.stringify(await calls[name](...args)));
  });`;
const [program, ...args] = [...link.enter, process.execPath, "-e", client];
const child = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
const answers = createInterface(child.stdout);
async function ask(...call) {
  child.stdin.write(`${JSON.stringify(call)}\n`);
  return JSON.parse((await once(answers, "line"))[0]);
}
after(() => Promise.all([child.kill(), link.close(), server.close(), echo.close()]));

/**
 * Other work only adds time, so the fastest of a few shows the link. While none is under `limitMs` there are more
 * tries, which cannot help a link that is really too slow.
 */
async function transferMs(up, down, limitMs = Number.POSITIVE_INFINITY) {
  let fastest = Math.min(...(await repeat(3, () => ask("transfer", up, down))));
  for (let tries = 0; tries < 40 && fastest >= limitMs; tries++)
    fastest = Math.min(fastest, await ask("transfer", up, down));
  return fastest;
}

// UDP goes first, since TCP's last packets would take places in the queue and in the order of losses.
test("UDP loses the share asked for each way, and a seed repeats its losses", async () => {
  const heard = [];
  for (const seed of ["a", "a", "b"]) {
    await link.set({ rttMs: 2, loss: 10 }, seed);
    heard.push(await ask("echoed", 1000, 8));
  }
  // 81% come back, give or take three standard deviations.
  for (const { length } of heard) assert.ok(Math.abs(length - 810) < 38, `${length} came back`);
  assert.deepEqual(heard[0], heard[1]);
  assert.notDeepEqual(heard[0], heard[2]);
});

test("a full queue drops what comes next", async () => {
  await link.set({ rttMs: 2, bandwidth: 100, upload: 0.2, queue: 5 }, "");
  assert.deepEqual(await ask("echoed", 15, 1400), [0, 1, 2, 3, 4]);
});

test("a transfer takes its bytes over the bandwidth, each way", async () => {
  for (const [conditions, up, down, mbits] of [
    [{ bandwidth: 2, upload: 100 }, 8, 30_000, 2],
    [{ bandwidth: 100, upload: 2 }, 30_000, 1, 2],
    [{ bandwidth: 100, initcwnd: 40, queue: 2000 }, 8, 2_000_000, 100],
  ]) {
    await link.set({ rttMs: 2, ...conditions }, "");
    const expected = 2 + ((Math.max(up, down) / SEGMENT) * PACKET * 8) / (mbits * 1000);
    const ms = await transferMs(up, down, expected * 1.1);
    assert.ok(ms > expected && ms < expected * 1.1, `${ms} ms, not ${expected}, at ${mbits} Mbit/s`);
  }
});

test("each initial window holds its segments, and one byte more costs a round trip", async () => {
  for (const initcwnd of [4, undefined, 40]) {
    await link.set({ rttMs: 30, initcwnd }, "");
    const bytes = (initcwnd ?? 10) * SEGMENT;
    const trips = [await transferMs(8, bytes, 60), await transferMs(8, bytes + 1, 90)].map((ms) =>
      Math.floor(ms / 30),
    );
    assert.deepEqual(trips, [1, 2], `a window of ${initcwnd}`);
  }
});

test("BBR spreads the first flights out, where CUBIC sends each at once", async () => {
  const ms = {};
  for (const congestion of ["cubic", "bbr"]) {
    await link.set({ rttMs: 50, congestion, initcwnd: 30 }, "");
    ms[congestion] = await transferMs(8, 30 * SEGMENT, congestion === "cubic" ? 56 : undefined);
  }
  assert.ok(ms.cubic < 56 && ms.bbr > 56, JSON.stringify(ms));
});

test("the link leads nowhere but to its far end", async () => {
  assert.equal(await ask("reach", "198.18.0.3"), "ENETUNREACH");
});
