import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openStore } from "../../store/open.ts";
import { answerOf, cli, startCli } from "../cli.ts";
import { scratchFolder } from "../scratch.ts";

const RTT_MS = 170;
/** An impression takes nine seconds on this link, so two are measured, and copied to make the page's number. */
const MEASURED = 2;

/** The arguments of each command in a numbered step of the tutorial. */
function commandsIn(step: number): string[][] {
  const section = readFileSync("docs/tutorial.md", "utf8").split(/^## /m)[step];
  return [...section.matchAll(/^firstflight (.+)/gm)].map(([, line]) =>
    line.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', "")),
  );
}

async function run(commands: string[][], cwd: string): Promise<string> {
  let said = "";
  for (const args of commands) {
    const { code, stdout, stderr } = await cli(args, { cwd });
    assert.equal(code, 0, `${args.join(" ")}\n${stdout}${stderr}`);
    said += stdout;
  }
  return said;
}

test("the tutorial's commands lead from a question to a rehearsal and a verified package", async (t) => {
  const cwd = scratchFolder();
  const data = join(cwd, "firstflight-data");
  // An open store spares each command the start of the engine.
  const store = await openStore(data);
  t.after(() => store.close());

  const [demo] = commandsIn(1);
  const [impressions] = demo.splice(demo.indexOf("--impressions") + 1, 1, String(MEASURED));
  await run([demo], cwd);
  await store.command(
    `INSERT INTO impressions SELECT impressions.* REPLACE (id + copy AS id)
     FROM impressions FINAL, (SELECT number AS copy FROM numbers(1, ${Math.ceil(impressions / MEASURED) - 1})) AS copies`,
  );

  async function analyse() {
    assert.match(await run(commandsIn(2), cwd), /QUIC with a post-quantum chain is slower than QUIC/);
    assert.match(await run(commandsIn(3), cwd), /Sequential intervals.*or 17,\d+ .* impressions, costing/s);
    for (const arm of ["tcp", "quic"]) {
      const [{ median_diff }] = await answerOf(["compare", arm, `${arm}-pq`], data);
      assert.equal(Math.round(median_diff / RTT_MS), 1, `the chain costs ${arm} one round trip`);
    }
  }

  async function rehearse() {
    const [init, apply, ...rest] = commandsIn(4);
    await run([init], cwd);
    const services = await startCli(apply, /The rehearsal is running/, { cwd });
    assert.match(await run(rest, cwd).finally(services.close), /Plans can hold all 5 arms/);
    const { stdout } = await cli(rest[0], { cwd });
    assert.match(stdout, /ECONNREFUSED.*`firstflight apply`/s, "its services end with it");
  }

  async function publish() {
    assert.match(await run(commandsIn(5), cwd), /Your Name/);
    assert.match(readFileSync(join(cwd, "package/tables/differences.csv"), "utf8"), /,tcp,tcp-pq,.*slower/);
  }

  await Promise.all([analyse(), rehearse(), publish()]);
});
