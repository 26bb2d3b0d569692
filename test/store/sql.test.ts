import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { inspect } from "node:util";
import { parquetReadObjects } from "hyparquet";
import { openStore } from "../../store/open.ts";
import { readOnlyQuery } from "../../store/read-only.ts";
import { impression, probe } from "../analysis/made-rows.ts";
import { cli } from "../cli.ts";
import { password, startClickHouse } from "../clickhouse.ts";
import { insertImpressions } from "../insert-impressions.ts";
import { scratchFolder } from "../scratch.ts";

for (const [kind, shards] of Object.entries({ embedded: 0, cluster: 2 })) {
  describe(kind, () => {
    const [folder, outside] = [scratchFolder(), scratchFolder()];
    let [servers, store] = [];
    const ask = (query, caps) => readOnlyQuery(store, query, { seconds: 30, megabytes: 500, ...caps });
    before(async () => {
      servers = shards ? await startClickHouse({ shards }) : undefined;
      store = await openStore(folder, servers?.env);
      await store.insert("attempts", [
        { source: "lab", study: "=1+1", id: "18446744073709551615", failure: "stalled" },
      ]);
    });
    after(async () => {
      await store?.close();
      await servers?.stop();
    });

    test("counts a replaced row once, and divides timings exactly", async () => {
      const row = impression("twice", [probe("a", 40.3, { connect: 62 })]);
      for (const progress of [1, 2]) await insertImpressions(store, [{ ...row, progress }]);
      assert.deepEqual((await ask("SELECT count() FROM impressions WHERE study = 'twice'")).rows, [[1]]);
      const { rows } = await ask(
        "SELECT round(avg(tls / connect), 6), quantileExactInclusive(0.5)(tls) FROM probes",
      );
      assert.deepEqual(rows, [[0.65, 40.3]]);
      for (const { node, table } of await store.storage("impressions"))
        await node.command(`TRUNCATE ${table}`);
    });

    test("the manual's queries keep sources, studies and conditions apart", async () => {
      const timed = (study, tls, more) => impression(study, [probe("a", tls)], more);
      const replaced = timed("default", 900);
      await insertImpressions(store, [replaced]);
      await insertImpressions(store, [
        { ...replaced, progress: 3, probes: [probe("a", 10), probe("a", 900, { cold: true })] },
        ...[20, 31, 50, "refused"].map((tls) => timed("default", tls)),
        impression("default", [probe("a", 900, { tls: null })]),
        timed("default", 900, { bot: true }),
        impression("default", [probe("a", 60, { definition: "d2" })]),
        timed("default", 70, { site: "tokyo" }),
        timed("default", 80, { initcwnd: 30 }),
        timed("default", 90, { congestion: "bbr" }),
        timed("default", 100, { method: "fetch" }),
        timed("other", 900),
        ...["lab", "synthetic", "imported"].map((source) => timed("default", 900, { source })),
      ]);
      const queries = readFileSync("docs/storage.md", "utf8").matchAll(/```sql\n(.*?)```/gs);
      const answers = await Promise.all([...queries].map(async ([, query]) => (await ask(query)).rows));
      assert.deepEqual(answers, [
        [
          ["field", "default", 12],
          ["field", "other", 1],
          ["lab", "default", 1],
          ["synthetic", "default", 1],
          ["imported", "default", 1],
        ],
        [
          ["a", "d1", "fetch", "", null, "", 1, 100],
          ["a", "d1", "iframe", "", 30, "", 1, 80],
          ["a", "d1", "iframe", "", null, "", 4, 25.5],
          ["a", "d1", "iframe", "", null, "bbr", 1, 90],
          ["a", "d1", "iframe", "tokyo", null, "", 1, 70],
          ["a", "d2", "iframe", "", null, "", 1, 60],
        ],
      ]);
    });

    test("reads tables in the ways that people write", async () => {
      for (const query of [
        "select count() from attempts;",
        "-- how many?\nWITH 1 AS n SELECT n AS `url` FROM attempts FINAL ORDER BY `url`",
        "SELECT count() > 1e6 FROM (SELECT DISTINCT number FROM numbers(2e6))",
        "SELECT count() FROM system.tables WHERE name = 'probes' AND 'INTO OUTFILE; file()' != ''",
      ]) {
        assert.deepEqual((await ask(query)).rows, [[1]], query);
      }
      for (const query of [
        "show tables",
        "desc probes",
        "SHOW CREATE TABLE tallies",
        "EXPLAIN SELECT * FROM probes",
      ]) {
        assert.ok((await ask(query)).rows.length > 0, query);
      }
      await assert.rejects(ask("SELEC 1 FORM x y"), /Syntax error/);
    });

    test("cannot write, read a file or reach the network", async (t) => {
      const secret = join(outside, "secret.csv");
      writeFileSync(secret, "canary\n");
      let connections = 0;
      const listener = createServer((_, response) => response.end("canary\n")).on(
        "connection",
        () => connections++,
      );
      await new Promise((resolve) => listener.listen(0, "127.0.0.1", resolve));
      t.after(() => listener.close());
      const host = `127.0.0.1:${listener.address().port}`;
      for (const query of [
        "INSERT INTO attempts (id) VALUES (1)",
        "WITH 1 AS x INSERT INTO attempts (id) SELECT x",
        "TRUNCATE attempts",
        "ALTER TABLE attempts DELETE WHERE 1",
        "SELECT 1; DROP TABLE attempts",
        "SELECT 1) ; DROP TABLE attempts; (SELECT 1",
        "SELECT 1 SETTINGS readonly = 0",
        "SELECT * FROM (SELECT 1 SETTINGS max_execution_time = 0)",
        `SELECT 1 INTO OUTFILE '${outside}/written'`,
        `EXPLAIN SELECT 1 INTO OUTFILE '${outside}/written'`,
        `SHOW TABLES INTO OUTFILE '${outside}/written'`,
        `SELECT file('${secret}')`,
        `SELECT "file" /**/ ('${secret}')`,
        `SELECT * APPLY file FROM (SELECT '${secret}')`,
        `SELECT * APPLY (x -> file(x)) FROM (SELECT '${secret}')`,
        `SELECT * REPLACE (file(a) AS a) FROM (SELECT '${secret}' AS a)`,
        `SELECT arrayMap(file, ['${secret}'])`,
        `SELECT 1 ORDER BY 1 WITH FILL TO length(file('${secret}'))`,
        `SELECT * FROM file('${secret}')`,
        `SELECT * FROM '${secret}'`,
        `SELECT 'canary' IN \`${secret}\``,
        `DESCRIBE file('${secret}')`,
        `SELECT * FROM eval('SELECT fi' || 'le(''${secret}'')')`,
        `SELECT * FROM url('http://${host}/', CSV)`,
        `SELECT * FROM remote('${host}', system.one)`,
        `SELECT hasColumnInTable('${host}', 'system', 'one', 'dummy')`,
        `SELECT * FROM format(JSONEachRow, 'a String DEFAULT file(''${secret}'')', '{}')`,
        `SELECT $$'$$, \`\\x66ile\`('${secret}')`,
        "SELECT * FROM system.server_settings",
        "SELECT * FROM `system`.`server_settings`",
        "SELECT * FROM merge('system', 'server_settings')",
      ]) {
        const refused = await ask(query).then(JSON.stringify, () => true);
        assert.equal(refused, true, `${query} gave ${refused}`);
      }
      assert.deepEqual([connections, readdirSync(outside)], [0, ["secret.csv"]]);
      assert.deepEqual((await ask("SELECT count() FROM attempts")).rows, [[1]]);
    });

    test("stops at its caps, and says which", async () => {
      await assert.rejects(ask("SELECT count() FROM system.numbers", { seconds: 0.2 }), /--max-seconds/);
      await assert.rejects(
        ask("SELECT uniqExact(number) FROM numbers(1e8)", { megabytes: 20 }),
        /--max-memory/,
      );
      await assert.rejects(ask("SELECT number FROM system.numbers"), /Add a LIMIT/);
      await assert.rejects(ask("SELECT toLowCardinality(repeat('x', 1000)) FROM numbers(65000)"), /64 MB/);
      const quotes = (n) => `SELECT length('${"''".repeat(n)}')`;
      assert.deepEqual((await ask(quotes(49_900))).rows, [[49_900]]);
      await assert.rejects(ask(quotes(50_000)), /over 100 kB/);
    });

    test("the command keeps ids exact and text inert", async () => {
      const run = (format) =>
        cli(["sql", "SELECT id, study, 1.5 AS x FROM attempts", "--format", format, "--data", folder], {
          env: servers?.env,
        });
      const [json, csv] = await Promise.all([run("json"), run("csv")]);
      assert.deepEqual(JSON.parse(json.stdout), [{ id: "18446744073709551615", study: "=1+1", x: 1.5 }]);
      assert.equal(csv.stdout, `id,study,x\n18446744073709551615,"'=1+1",1.5\n`);
    });

    test("--out takes more rows than can be printed, keeps types, and leaves no half of a file", async () => {
      const saved = scratchFolder();
      const save = (name, query) =>
        cli(["sql", query, "--out", join(saved, name), "--data", folder], { env: servers?.env });
      await Promise.all([
        save("many.csv", "SELECT number FROM numbers(1000001)"),
        save(
          "typed.parquet",
          `SELECT id, study, failure, toDate('2026-09-01') AS day, toDateTime(day) + 1 AS at, -1 AS n, toDecimal32(1.5, 1) AS ms,
             true AS yes, NULL AS none, [1, 2] AS list FROM attempts`,
        ),
      ]);
      const late = await save("many.csv", "SELECT throwIf(number = 50000) FROM numbers(60000)");
      assert.equal(late.code, 1);
      assert.deepEqual(readdirSync(saved), ["many.csv", "typed.parquet"]);
      const lines = readFileSync(join(saved, "many.csv"), "utf8").split("\n");
      assert.deepEqual([lines.length, lines[0], lines.at(-2)], [1_000_003, "number", "1000000"]);
      const file = Uint8Array.from(readFileSync(join(saved, "typed.parquet"))).buffer;
      assert.deepEqual(await parquetReadObjects({ file }), [
        {
          ...{
            id: 2n ** 64n - 1n,
            study: "=1+1",
            failure: "stalled",
            n: -1n,
            ms: 1.5,
            yes: true,
            none: null,
          },
          ...{ day: new Date("2026-09-01"), at: new Date("2026-09-01T00:00:01Z"), list: "[1,2]" },
        },
      ]);
    });
  });
}

test("a wrong address, password or layout is explained, with no credential in the message", async (t) => {
  const { env, nodes, stop } = await startClickHouse({ shards: 2 });
  t.after(stop);
  await (await openStore(".", env)).close();
  const [first, second] = nodes.map((node) => node.url);
  const inUrl = (url, secret) => url.replace("//", `//collector:${secret}@`);
  const alone = { FIRSTFLIGHT_CLICKHOUSE_CLUSTER: "", FIRSTFLIGHT_CLICKHOUSE_PASSWORD: "" };
  const refuses = (url, changes, message) =>
    assert.rejects(openStore(".", { ...env, FIRSTFLIGHT_CLICKHOUSE_URL: url, ...changes }), (error) => {
      assert.match(error.message, message);
      return !inspect(error).includes("canary");
    });
  await refuses(inUrl(first, "canary-wrong"), alone, /refused the credentials/);
  await refuses(inUrl(first, "canary/#"), alone, /must look like/);
  await refuses(inUrl(first, password), alone, /made for the cluster "study" of 2 shards/);
  await refuses(`${second},${first}`, {}, /order that was first used/);
  await refuses(first, {}, /has 2 shards.*lists 1/);
  await refuses(`${first},${second}`, alone, /needs its name/);
  await stop();
  await refuses(inUrl(first, password), alone, /did not answer \(ECONNREFUSED\)/);
});
