// Runs the examples in the pages about analysis, in the order that a reader would, on one store.
import assert from "node:assert/strict";
import { exec } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { after, mock, test } from "node:test";
import { promisify } from "node:util";
import { Command } from "commander";
import { generateSynthetic } from "../bench/synthetic/generate.ts";
import { openStore } from "../store/open.ts";
import { loadStudy } from "../study/file/load.ts";
import { scratchFolder } from "./scratch.ts";
import { storeSampleScans } from "./survey/sample-scans.ts";

const docs = resolve("docs");
const read = (page) => readFileSync(`${docs}/${page}.md`, "utf8");
const blocksOf = (page) => [...read(page).matchAll(/```(\w+)\n([^`]+)```/g)];
const wordsOf = (line) => [...line.matchAll(/"([^"]*)"|\S+/g)].map(([word, quoted]) => quoted ?? word);
const squeezed = (text) => text.replace(/\s+/g, " ").trim();

process.chdir(scratchFolder());
writeFileSync(
  "study.yaml",
  "name: pq\narms: [tls13-x25519, tls13-mlkem, { id: chain, suite: tls13-x25519, padding_kb: [8, 16] }]",
);
const store = await openStore(resolve("firstflight-data"));
after(() => store.close());
await generateSynthetic(store, { study: loadStudy("study.yaml"), impressions: 3000, days: 2 });
await storeSampleScans(store);

/** Runs a command in this process, since starting one for each would take most of the time. Gives what it printed. */
async function firstflight(args, onPrint = (_text) => {}) {
  const program = new Command().option("--data <dir>", "", "firstflight-data").exitOverride();
  (await import(`../cli/commands/${args[0]}.ts`)).register(program);
  let printed = "";
  for (const stream of [process.stdout, process.stderr]) {
    const write = stream.write.bind(stream);
    // The test runner reports through the same stream, in bytes.
    mock.method(stream, "write", (chunk, ...rest) => {
      if (typeof chunk !== "string") return write(chunk, ...rest);
      printed += chunk;
      onPrint(printed);
      return true;
    });
  }
  await program.parseAsync(args, { from: "user" }).finally(() => mock.restoreAll());
  return printed;
}

/** Saves each CSV block under the name given before it, runs each command, and expects each line of output shown. */
async function follow(page, run = (line) => firstflight(wordsOf(line).slice(1))) {
  let printed = "";
  for (const { 1: kind, 2: text, index, input } of blocksOf(page)) {
    const lines = text.replaceAll("\\\n", "").trim().split("\n");
    if (kind === "csv") writeFileSync(/`([\w.]+)`:\s+$/.exec(input.slice(0, index))[1], text);
    else if (kind === "sh") {
      printed = "";
      for (const line of lines) printed += await run(line);
      assert.doesNotMatch(printed, /No selected|does not vary|have no weight/);
    } else
      for (const line of lines)
        assert(squeezed(printed).includes(squeezed(line)), `${line}\nis not in\n${printed}`);
  }
  return printed;
}

test("docs/analysis.md shows what its commands print", async () => {
  await follow("analysis");
  assert.match(readFileSync("differences.pdf", "latin1"), /^%PDF/);
});

test("docs/dashboard.md starts a server, whose routes and fields are those in docs/api.md", async (t) => {
  const command = wordsOf(blocksOf("dashboard")[0][2].replace("8081", "0")).slice(1);
  const link = Promise.withResolvers();
  const served = firstflight(command, link.resolve);
  t.after(() => process.emit("SIGHUP") && served);
  const [, origin, token] = /(http:\S+)\/login#(\S+)/.exec(await Promise.race([link.promise, served]));
  const shell = (line) => promisify(exec)(line.replace("http://127.0.0.1:8081", origin));
  await follow("api", async (line) => JSON.stringify(JSON.parse((await shell(line)).stdout), null, 1));

  async function ask(path, body) {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const response = await fetch(origin + path, {
      headers,
      ...(body && { method: "POST", body: JSON.stringify(body) }),
    });
    assert.equal(response.status, 200, `${path}: ${await response.clone().text()}`);
    return response.headers.get("content-type").includes("json") ? response.json() : {};
  }
  const api = read("api");
  const namesIn = (text) => [...text.matchAll(/`(\w+)`/g)].map(([, name]) => name);
  const section = (title) => api.split(`### ${title}\n`)[1].split("\n#")[0];
  const assertHas = (object, names) =>
    assert.deepEqual(
      names.filter((name) => !(name in object)),
      [],
    );

  const [, page, query] = /\/\?page=(\w+)&(\S+)/.exec(read("dashboard"));
  const view = await ask(`/api/views/${page}?${query}`);
  assertHas(view, namesIn(section("A view")));
  assertHas(
    view.rows[0],
    namesIn(section("Rows of differences").split(":\n")[1]).filter((name) => name !== page),
  );
  for (const [, name, fields] of api.matchAll(/^- \*\*`(.+?)`\*\*:(.+(?:\n {2}.+)*)/gm)) {
    const { rows } = await ask(`/api/views/${name}?between=device:mobile,desktop`);
    assertHas(rows[0], namesIn(fields));
  }

  let draft = {};
  for (const [, method, path, text] of api.matchAll(/^- `(GET|POST) (\S+)`(.*(?:\n {2}.+)*)/gm)) {
    const approval = path.endsWith("approval")
      ? { reviewer: "A Reader", content_hash: draft.content_hash }
      : {};
    const isDraft = method === "POST" && path === "/api/exports";
    const answer = await ask(
      isDraft ? `${path}?by=none&metric=tls&suite=tls13-x25519,tls13-mlkem` : path,
      method === "POST" && approval,
    );
    if (isDraft) draft = answer;
    assertHas(answer, /gives[^`]*`\{(.+?)\}/.exec(text)?.[1].split(", ") ?? []);
  }
});

test("docs/export.md leads to a verified package", async () => {
  assert.match(await follow("export"), /Intact: release \d, approved by Your Name/);
});

test("docs/import.md imports its file, and pools a second one that has the same ids", async () => {
  const [[, , monday]] = blocksOf("import");
  writeFileSync("tuesday.csv", monday.replaceAll("03-14", "03-15"));
  assert.match(await follow("import"), /Chrome +Windows +ecdhe-rsa +2 /);
  await assert.rejects(firstflight(["import", "tuesday.csv"]), /--dataset/);
});
