/** The one process that holds the embedded engine. It runs in the store's folder, and ends with its last client. */

import { randomUUID } from "node:crypto";
import { createWriteStream, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { tmpdir, totalmem } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { drainPending, Session } from "chdb";
import pLimit, { type LimitFunction } from "p-limit";
import type { Insert, Statement } from "../connection.ts";
import { claimFolder, shortPath } from "../folder-claim.ts";
import { handBack, otherOwner } from "../folder-owner.ts";
import { identifier, quoted } from "../parameters.ts";
import { lanes, SOCKET } from "./engine-protocol.ts";
import { killAfter } from "./watchdog.ts";

const INBOX = "inbox";
const FIRST_CLIENT_WAIT_MS = 10_000;
const SHUTDOWN_WAIT_MS = 5000;

process.umask(0o077);
// A service manager signals every process at once, and a collector needs the store in order to drain.
for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => {});
// The client that started this process reads its errors, and may end first.
process.stderr.on("error", () => {});

const owner = otherOwner("..");
if (owner) {
  handBack("..");
  process.setgroups?.([owner.gid]);
  process.setgid?.(owner.gid);
  process.setuid?.(owner.uid);
}
if (!(await claimFolder("."))) process.exit(0);
const home = process.cwd();
const socketPath = join(shortPath(home).path, SOCKET);
// ClickHouse takes ?, * and braces in the working folder's path for a pattern, and has no escape for them.
const stopgap = /[?*{}]/.test(home) ? mkdtempSync(join(tmpdir(), "firstflight-store-")) : undefined;
if (stopgap) process.chdir(stopgap);
const connect = () => new Session(join(home, "clickhouse"));
const control = openEngine();
rmSync(socketPath, { force: true });
rmSync(INBOX, { recursive: true, force: true });

// A collector and endpoints may share the machine.
const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
const usualSettings = {
  // An insert's file would otherwise be mapped, and count as memory.
  storage_file_read_method: "pread",
  // Compiling costs a small query more than it saves a large one.
  compile_expressions: 0,
  compile_aggregate_expressions: 0,
  compile_sort_description: 0,
  max_memory_usage_for_user: Math.floor(memory / 2),
};

function openEngine(): Session {
  try {
    return connect();
  } catch (error) {
    console.error((error as Error).message);
    process.exit(1);
  }
}

/** Each statement has its own session: chdb's own binding would run all bound statements one at a time. */
async function inSession(
  statement: Statement,
  response: ServerResponse,
  work: (session: Session) => Promise<void>,
) {
  if (response.closed) return;
  const tag = randomUUID();
  const kill = () => control.query(`KILL QUERY WHERE Settings['log_comment'] = '${tag}' ASYNC`);
  // A statement that is still being parsed cannot be killed yet.
  let killing: NodeJS.Timeout | undefined;
  const onClose = () => (killing = setInterval(kill, 50));
  const settings = Object.entries({ log_comment: tag, ...usualSettings, ...statement.settings }).map(
    ([name, value]) => `${identifier(name)} = ${typeof value === "number" ? value : quoted(value)}`,
  );
  const session = connect();
  response.once("close", onClose);
  try {
    await session.queryAsync(`SET ${settings.join()}`);
    await work(session);
  } finally {
    response.off("close", onClose);
    clearInterval(killing);
    session.close();
  }
}

// Inserts have their own threads, so that queries cannot hold them up.
const [queries, inserts] = [pLimit(lanes.queries), pLimit(lanes.inserts)];

async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
  if (request.url === "/insert") return insert(request, response);
  const statement = (await json(request)) as Statement;
  const { sql, format } = statement;
  await queries(inSession, statement, response, async (session: Session) => {
    if (request.url === "/run")
      return void response.write((await session.queryAsync(sql, { format })).bytes());
    const chunks = async function* () {
      for await (const chunk of session.queryStream(sql, { format })) yield chunk.raw();
    };
    await pipeline(chunks, response, { end: false });
  });
}

/** chdb takes binary formats only from a file, which also keeps an insert of any size out of memory. */
async function insert(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const statement: Insert = JSON.parse(decodeURIComponent(request.headers["x-statement"] as string));
  const file = `${INBOX}/${randomUUID()}`;
  mkdirSync(INBOX, { recursive: true });
  try {
    await pipeline(
      request.iterator({ destroyOnReturn: false }),
      createWriteStream(file, { highWaterMark: 1 << 20 }),
    );
    await inserts(inSession, statement, response, async (session: Session) => {
      const { sql, format, structure } = statement;
      await session.queryAsync(
        structure
          ? `${sql} SELECT * FROM file('${file}', ${format}, ${quoted(structure)})`
          : `${sql} FROM INFILE '${file}' FORMAT ${format}`,
      );
    });
  } finally {
    request.resume();
    await rm(file, { force: true });
  }
}

let users = 0;
async function release() {
  if (--users === 0) await shutDown();
}

async function shutDown() {
  // A process that hung here would lock the folder for good, and ClickHouse survives a kill.
  killAfter(SHUTDOWN_WAIT_MS);
  server.close();
  server.closeAllConnections();
  // chdb puts off closing a session while any statement runs. An engine that is still open at exit is
  // closed by C++ destructors, which can deadlock, and by then Node has stopped the watchdog.
  await drainPending();
  if (stopgap) rmSync(stopgap, { recursive: true, force: true });
  control.close();
  process.exit();
}

const server = createServer({ requestTimeout: 0, maxHeaderSize: 1 << 20 }, async (request, response) => {
  users++;
  try {
    await answer(request, response);
  } catch (error) {
    // A trailer can follow the part of a result that has already gone.
    response.addTrailers({
      "x-error": Buffer.from((error as Error).message.slice(0, 2000)).toString("base64"),
    });
    response.flushHeaders();
  } finally {
    response.end();
    release();
  }
});

// A lease or a lock is a connection that a client holds open. It ends when the client does, however that ends.
const locks = new Map<string, LimitFunction>();
server.on("upgrade", async (request, socket) => {
  users++;
  const ended = new Promise((resolve) =>
    socket.on("end", resolve).on("close", resolve).on("error", resolve).resume(),
  );
  const hold = () => {
    socket.write("HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: hold\r\n\r\n");
    return ended;
  };
  const name = request.url as string;
  const lock = locks.get(name) ?? pLimit(name === "/lease" ? Number.POSITIVE_INFINITY : 1);
  locks.set(name, lock);
  await lock(hold);
  // The last client waits for its socket to close, and so outlasts this process.
  await release();
  socket.destroy();
});

server.keepAliveTimeout = 0;
server.listen(socketPath);
setTimeout(() => users === 0 && shutDown(), FIRST_CLIENT_WAIT_MS);
