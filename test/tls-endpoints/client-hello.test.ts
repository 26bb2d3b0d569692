import assert from "node:assert/strict";
import { once } from "node:events";
import { Duplex, PassThrough } from "node:stream";
import { test } from "node:test";
import { connect } from "node:tls";
import fc from "fast-check";
import { INCOMPLETE, NOT_TLS, serverNameOf } from "../../tls-endpoints/client-hello.ts";

async function helloFor(servername) {
  const writable = new PassThrough();
  connect({ socket: Duplex.from({ writable, readable: new PassThrough() }), servername });
  return (await once(writable, "data"))[0];
}
const hello = await helloFor("a.probe.localhost");

test("the name is found however the hello is cut into records, and never from a part of it", () => {
  const body = hello.subarray(5);
  const cuts = fc.uniqueArray(fc.integer({ min: 1, max: body.length - 1 }), { maxLength: 8 });
  const property = fc.property(cuts, fc.nat(), (places, short) => {
    const edges = [0, ...places.sort((a, b) => a - b), body.length];
    const records = edges.slice(1).flatMap((end, index) => {
      const part = body.subarray(edges[index], end);
      return [Buffer.of(22, 3, 1, part.length >> 8, part.length & 255), part];
    });
    const bytes = Buffer.concat(records);
    assert.equal(serverNameOf(bytes), "a.probe.localhost");
    assert.equal(serverNameOf(bytes.subarray(0, short % bytes.length)), INCOMPLETE);
  });
  fc.assert(property, { seed: 4, numRuns: 500 });
});

test("a hello with no name, and what is not a hello, are told apart", async () => {
  assert.equal(serverNameOf(await helloFor(undefined)), "");
  assert.equal(serverNameOf(Buffer.from("GET / HTTP/1.1\r\n")), NOT_TLS);
  assert.equal(serverNameOf(Buffer.of(22, 3, 1, 0, 4, 1, 255, 255, 255)), NOT_TLS);
  const emptyRecords = (count) => Buffer.concat(Array(count).fill(Buffer.of(22, 3, 1, 0, 0)));
  assert.deepEqual([128, 129].map(emptyRecords).map(serverNameOf), [INCOMPLETE, NOT_TLS]);
});

test("a damaged hello never throws", () => {
  const damage = fc.array(fc.tuple(fc.nat(300), fc.nat(255)), { maxLength: 6 });
  const property = fc.property(damage, (edits) => {
    const bytes = Buffer.from(hello);
    for (const [at, value] of edits) bytes[at] = value;
    assert.match(typeof serverNameOf(bytes), /string|symbol/);
  });
  fc.assert(property, { seed: 5, numRuns: 3000 });
});
