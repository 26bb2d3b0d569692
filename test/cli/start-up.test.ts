import assert from "node:assert/strict";
import { test } from "node:test";
import { cli } from "../cli.ts";
import { scratchFolder } from "../scratch.ts";

const spy = `import { registerHooks } from "node:module";
  registerHooks({ resolve: (name, context, next) => (console.error("loads " + name), next(name, context)) });`;

async function packagesOf(...args) {
  const env = { ...process.env, NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(spy)}` };
  const { code, stderr } = await cli([...args, "--data", scratchFolder()], { env });
  assert.equal(code, 0, stderr);
  return [...stderr.matchAll(/^loads (?!\.|node:|file:|#|\/)(.+)/gm)].map(([, name]) => name);
}

test("--help loads neither ClickHouse nor Vega, and a table does not load Vega", async () => {
  const heavy = (names) => names.filter((name) => /chdb|clickhouse|vega|fastify/.test(name));
  assert.deepEqual(heavy(await packagesOf("--help")), []);
  assert.deepEqual(heavy(await packagesOf("report")), []);
  assert.ok((await packagesOf("report", "--format", "svg")).includes("vega"));
});
