import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { rowColumnsOf } from "../../export/rows.ts";
import { openStore } from "../../store/open.ts";
import { tallyReasons } from "../../store/tables/tallies.ts";
import { dimensionNames, dimensions } from "../../study/record/dimensions.ts";
import { metricNames } from "../../study/record/metrics.ts";
import { failures, outcomes } from "../../study/rows.ts";
import { scratchFolder } from "../scratch.ts";

const read = (page) => readFileSync(`docs/${page}.md`, "utf8");
const missingFrom = (page, names) => names.filter((name) => !read(page).includes(`\`${name}\``));

test("docs/privacy.md lists just the fields that their declarations let into a release", () => {
  for (const [release, start] of Object.entries({ rows: "In tables and rows", groups: "In tables only" })) {
    const [item] = new RegExp(`^- ${start}:[^.]*`, "m").exec(read("privacy"));
    assert.deepEqual(
      [...item.matchAll(/`(\w+)`/g)].map(([, name]) => name).sort(),
      dimensionNames.filter((name) => dimensions[name].release === release).sort(),
    );
  }
});

test("docs/privacy.md names every column of a released row", () => {
  assert.deepEqual(missingFrom("privacy", rowColumnsOf(metricNames)), []);
});

test("the pages that it links to name all that is stored about a viewer", async (t) => {
  const store = await openStore(scratchFolder(), {});
  t.after(() => store.close());
  const columns = await store.query(
    "SELECT name FROM system.columns WHERE table IN ('impressions', 'attempts', 'tallies', 'export_marks')",
  );
  const names = columns.map(({ name }) => name.replace("probe.", ""));
  assert.ok(names.length > 60);
  assert.deepEqual(missingFrom("storage", [...names, ...outcomes, ...failures]), []);
  assert.deepEqual(missingFrom("collector", Object.keys(tallyReasons)), []);
});
