// Scans group by hashes, and work on whole arrays. These rows are the ones that a shortcut would get wrong.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { readCells } from "../../analysis/queries/cells.ts";
import { timingGaps } from "../../analysis/queries/check-measures.ts";
import { scopeOf } from "../../analysis/question/scope.ts";
import { views } from "../../analysis/views/all.ts";
import { openStore } from "../../store/open.ts";
import { noEvidence } from "../../study/evidence.ts";
import { insertImpressions } from "../insert-impressions.ts";
import { scratchFolder } from "../scratch.ts";
import { fields, impression, probe } from "./made-rows.ts";

const store = await openStore(scratchFolder());
after(() => store.close());

test("labels that are swapped or equal stay apart, in each study, and a replaced row counts once", async () => {
  const pair = (study, [a, b], ms) =>
    impression(study, [
      probe("x", 40 + (Number(ms) || 0), { definition: a, cold: true }),
      probe("x", 10, { definition: a }),
      probe("y", ms, { definition: b }),
    ]);
  const replaced = pair("one", "xy", "refused");
  await insertImpressions(store, [{ ...replaced, progress: 1 }]);
  await insertImpressions(store, [
    { ...pair("one", "xy", 11), id: replaced.id },
    ...[pair("one", "yx", 12), pair("one", "xx", 13), pair("one", "yy", 14)],
    ...[pair("two", "xy", 15), pair("two", "xy", "timed_out")],
  ]);
  const ask = async (name, question, ...names) =>
    fields(await views[name](store, { study: ["one", "two"], ...question }), "study", ...names).sort();
  for (const name of ["differences", "compare"]) {
    assert.deepEqual(await ask(name, { a: "x", b: "y" }, "a_definition", "definition", "n", "median_diff"), [
      ["one", "x", "x", 1, 3],
      ["one", "x", "y", 1, 1],
      ["one", "y", "x", 1, 2],
      ["one", "y", "y", 1, 4],
      ["two", "x", "y", 1, 5],
    ]);
  }
  assert.deepEqual(await ask("first-contact", {}, "definition", "n", "median_diff"), [
    ["one", "x", 2, 42],
    ["one", "y", 2, 43],
    ["two", "x", 2, 37.5],
  ]);
  assert.deepEqual(
    await ask("support", { suite: ["y"] }, "definition", "attempted", "refused", "timed_out"),
    [
      ["one", "x", 2, 0, 0],
      ["one", "y", 2, 0, 0],
      ["two", "y", 2, 0, 1],
    ],
  );
  assert.deepEqual(await ask("chains", { suite: ["x"] }, "definition", "n"), [
    ["one", "x", 4],
    ["one", "y", 4],
    ["two", "x", 4],
  ]);
});

test("a gap between the two clocks is forgiven two round trips on TLS 1.2 alone", async () => {
  const served = (version, browser, server_ms, more) =>
    probe("x", browser, { evidence: { ...noEvidence, account: { version, server_ms } }, ...more });
  const probes = [
    ...[130, 70, 3].map((ms) => served("1.2", ms, 10)),
    served("1.3", 70.6, 10),
    served(null, 15, 10),
    // None of these has a gap that counts.
    served("1.3", 500, null),
    served("1.3", 500, 10, { cold: true }),
    served("1.3", 500, 10, { outcome: "hidden" }),
    served("1.3", "no_timing", 10),
  ];
  await insertImpressions(store, [impression("gaps", probes, { rtt: 50 })]);
  const cells = await readCells(await scopeOf(store, { study: ["gaps"] }), timingGaps, []);
  assert.deepEqual(
    Object.fromEntries(cells.map(({ key, histogram }) => [key.protocol, [...histogram.values]])),
    {
      1.2: [-7, 0, 20],
      1.3: [61],
      "": [5],
    },
  );
});
