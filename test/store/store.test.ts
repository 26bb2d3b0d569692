// The same behaviour from each kind of store.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { after, before, describe, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { openStore } from "../../store/open.ts";
import { loadStudy } from "../../study/file/load.ts";
import { planProbes } from "../../study/plan.ts";
import { startClickHouse } from "../clickhouse.ts";
import { insertImpressions } from "../insert-impressions.ts";
import { scratchFolder } from "../scratch.ts";
import { judge } from "../study/fixture.ts";
import { waitFor } from "../wait-for.ts";

const study = { ...loadStudy("default"), order: "fixed" };
const plan = planProbes(study, study.arms);
const account = `tls1.2,${plan[0].arm.cipher},false,false,1630,100.2,false`;
const row = (id, results) => ({
  source: "lab",
  study: study.name,
  hour: 1_800_000_000,
  id: BigInt(id),
  progress: results ? results.length + 1 : 0,
  ...judge(plan, results),
});
const endless =
  "SELECT sleepEachRow(0.1) FROM system.numbers WHERE number >= {n:UInt8} SETTINGS max_block_size = 1";

for (const [kind, shards] of Object.entries({ embedded: 0, server: 1, cluster: 2 })) {
  describe(kind, () => {
    const folder = scratchFolder();
    let [servers, store, second] = [];
    const open = () => openStore(folder, servers?.env);
    before(async () => {
      servers = shards ? await startClickHouse({ shards }) : undefined;
      [store, second] = await Promise.all([open(), open()]);
    });
    after(async () => {
      await Promise.all([store?.close(), second?.close()]);
      await servers?.stop();
    });

    test("two clients that start together apply each migration once", async () => {
      const [{ rows, names }] = await store.query(
        "SELECT count() AS rows, uniqExact(name) AS names FROM migrations",
      );
      assert.ok(names >= 2);
      assert.equal(rows, names);
    });

    test("each probe counts once, in its latest version", async () => {
      const ids = Array.from({ length: 50 }, (_, id) => id);
      const result = [0, 0, account, [1, 51, 151.3, 152, 202]];
      const before = await store.parts("impressions");
      for (const [client, results] of [
        [store, [result]],
        [second, null],
        [second, [result]],
        [store, []],
      ]) {
        await insertImpressions(
          client,
          ids.map((id) => row(id, results)),
        );
      }
      const sql =
        "SELECT outcome, count() AS n, max(tls) AS tls, countIf(counted) AS counted FROM probes GROUP BY 1 ORDER BY 1";
      assert.deepEqual(await store.query(sql), [
        { outcome: "ok", n: 50, tls: 100.3, counted: 50 },
        { outcome: "abandoned", n: 50 * (plan.length - 1), tls: null, counted: 0 },
      ]);
      assert.notDeepEqual(await store.parts("impressions"), before);
      const places = await store.storage("impressions");
      assert.equal(places.length, shards || 1);
      for (const { node, table } of places)
        assert.ok((await node.query(`SELECT 1 FROM ${table} LIMIT 1`)).length);
    });

    test("a subquery and a join see every shard", async () => {
      const attempt = (_, id) => ({
        source: "lab",
        study: "default",
        hour: 1_800_000_000,
        id,
        position: 0,
        failure: "stalled",
      });
      await store.insert("attempts", Array.from({ length: 20 }, attempt));
      for (const from of [
        "WHERE id - 1 IN (SELECT id FROM attempts)",
        "JOIN attempts AS a ON i.id = a.id + 1",
      ]) {
        assert.deepEqual(await store.query(`SELECT count() AS n FROM impressions AS i FINAL ${from}`), [
          { n: 20 },
        ]);
      }
    });

    test("parameters arrive as they were given", async () => {
      const text = fc.oneof(
        fc.string({ unit: "grapheme" }),
        fc.string({ unit: fc.constantFrom(..."'\\\n\t\0N`{}; ") }),
      );
      const sql = "SELECT {a:String} AS a, {b:Array(String)} AS b, {c:Nullable(Int32)} AS c";
      const same = async (params) => assert.deepEqual(await store.query(sql, params), [{ ...params }]);
      const params = fc.record({ a: text, b: fc.array(text), c: fc.option(fc.integer()) });
      await fc.assert(fc.asyncProperty(params, same), { seed: 1, numRuns: 40 });
    });

    test("settings last for one statement", async () => {
      const sql = "SELECT getSetting('max_block_size') AS size";
      assert.deepEqual(await store.query(sql, {}, { settings: { max_block_size: 7 } }), [{ size: 7 }]);
      assert.notDeepEqual(await store.query(sql), [{ size: 7 }]);
    });

    test("results and inserts stream, and an error part-way is not a short result", async () => {
      await store.command("CREATE TABLE copied (number UInt64) ENGINE = Memory");
      await store.insertBytes(
        "copied",
        "Native",
        Readable.from(store.stream("SELECT number FROM numbers(200000)", "Native")),
      );
      let sum = 0;
      for await (const rows of store.rows("SELECT number FROM copied"))
        for (const row of rows) sum += row.number;
      assert.equal(sum, (200_000 * 199_999) / 2);
      await assert.rejects(
        Array.fromAsync(
          store.stream("SELECT number, throwIf(number = 900000) FROM numbers(1e6)", "RowBinary"),
        ),
      );
      await assert.rejects(store.query("SELECT nonsense"), { code: 47, message: /nonsense/ });
    });

    test("endless queries hold up no insert, and end when they are aborted", async () => {
      const running = async () =>
        (
          await store.query(
            "SELECT 1 FROM system.processes WHERE startsWith(query, 'SELECT sleepEachRow(0.1)')",
          )
        ).length;
      const controller = new AbortController();
      const start = (n) => assert.rejects(store.query(endless, { n }, { signal: controller.signal }));
      const queries = [0, 1].map(start);
      await waitFor("two bound queries to run at once", async () => (await running()) === 2);
      queries.push(...Array.from({ length: 14 }, (_, n) => start(n)));
      await insertImpressions(store, [row(1000, null)]);
      controller.abort();
      await Promise.all(queries);
      await waitFor("the queries to end", async () => (await running()) === 0);
    });

    test("exclusive work never overlaps", async () => {
      const steps = [];
      const work = async () => {
        steps.push("in");
        await setTimeout(100);
        steps.push("out");
      };
      await Promise.all([store, second, store].map((client) => client.exclusively("work", work)));
      assert.equal(steps.join(), "in,out,in,out,in,out");
    });

    test("work whose lock is lost stops", async () => {
      const work = store.exclusively("fragile", async () => {
        // A proxy's idle limit ends a server's lock in the same way.
        if (servers) await second.command("KILL QUERY WHERE query_id LIKE '%-fragile' ASYNC");
        else
          process.kill(
            Number(/PID: (\d+)/.exec(readFileSync(join(folder, "store/clickhouse/status"), "utf8"))[1]),
            "SIGKILL",
          );
        for (;;) await setTimeout(200).then(() => store.query("SELECT 1"));
      });
      await assert.rejects(work, /"fragile" lock was lost/);
    });

    test("data from a newer release is refused", async () => {
      await store.insert("migrations", [{ name: "999-future.sql" }]);
      await assert.rejects(open(), /newer release.*999-future\.sql.*Upgrade/);
    });
  });
}
