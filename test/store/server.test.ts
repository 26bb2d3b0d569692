import assert from "node:assert/strict";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { test } from "node:test";
import { listen } from "../../common/listen.ts";
import { connectServer } from "../../store/server.ts";
import { startClickHouse } from "../clickhouse.ts";

test("no statement is lost to a server that closes an idle connection just as it could be reused", async (t) => {
  const used = new WeakSet();
  const server = createServer((request, response) => {
    if (used.has(request.socket)) return request.socket.resetAndDestroy();
    used.add(request.socket);
    request.resume().on("end", () => response.end("1\n"));
  });
  const connection = connectServer(`http://127.0.0.1:${await listen(server)}`, {});
  t.after(() => connection.close().then(() => server.close()));
  for (const _ of [1, 2, 3])
    assert.equal(String(await connection.run({ sql: "SELECT 1", settings: {} })), "1\n");
});

test("a server that is too old is told from one that is down", async (t) => {
  // As ClickHouse 18.16 answers.
  const refusal = "Code: 115, e.displayText() = DB::Exception: Unknown setting x, e.what() = DB::Exception";
  const server = createServer((_request, response) => response.writeHead(404).end(refusal));
  const connection = connectServer(`http://127.0.0.1:${await listen(server)}`, {});
  t.after(() => connection.close().then(() => server.close()));
  await assert.rejects(
    connection.run({ sql: "SELECT 1", settings: {} }),
    /too old\. The oldest version .* \d/,
  );
});

test("a large insert that is refused at its start gives the reason, and is no outage", async (t) => {
  const { nodes, stop } = await startClickHouse();
  const connection = connectServer(`${nodes[0].url}/default`, {});
  t.after(() => connection.close().then(stop));
  const rows = Array(60).fill(Buffer.from("1\n".repeat(500_000)));
  for (const _ of [1, 2, 3]) {
    const statement = { sql: "INSERT INTO absent", format: "TSV", settings: {} };
    await assert.rejects(
      connection.insert(statement, Readable.from(rows, { objectMode: false })),
      /UNKNOWN_TABLE/,
    );
  }
});
