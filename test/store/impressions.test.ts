import assert from "node:assert/strict";
import { test } from "node:test";
import { openStore } from "../../store/open.ts";
import { loadStudy } from "../../study/file/load.ts";
import { planProbes } from "../../study/plan.ts";
import { insertImpressions } from "../insert-impressions.ts";
import { scratchFolder } from "../scratch.ts";
import { judge } from "../study/fixture.ts";

test("the beacon with the most results stands, after a restart and for a second client", async () => {
  const study = { ...loadStudy("default"), order: "fixed" };
  const plan = planProbes(study, study.arms);
  const result = [
    0,
    0,
    `tls1.2,${plan[0].arm.cipher},false,false,1630,100.2,false`,
    [1, 51, 151.3, 152, 202],
  ];
  const row = (results) => ({
    source: "lab",
    study: study.name,
    hour: 1_800_000_000,
    id: 2n ** 63n + 1n,
    progress: results ? results.length + 1 : 0,
    ...judge(plan, results),
  });
  const folder = scratchFolder();
  const writer = await openStore(folder);
  for (const results of [[result], null, [result], []]) await insertImpressions(writer, [row(results)]);
  await writer.close();

  const readers = await Promise.all([openStore(folder), openStore(folder)]);
  const sql = `SELECT toString(id) AS id, probe.tls[1] AS tls, probe.outcome[2] AS next, rtt
               FROM impressions FINAL WHERE study = {study:String}`;
  const answers = await Promise.all(readers.map((reader) => reader.query(sql, { study: study.name })));
  await Promise.all(readers.map((reader) => reader.close()));
  for (const rows of answers) {
    assert.deepEqual(rows, [{ id: "9223372036854775809", tls: 100.3, next: "abandoned", rtt: 50 }]);
  }
});
