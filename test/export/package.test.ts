import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import datapackage from "datapackage";
import { compare } from "../../analysis/views/compare.ts";
import { percentiles } from "../../analysis/views/percentiles.ts";
import { approvalText, sealed } from "../../export/approval.ts";
import { checksumsIn, listing, sha256 } from "../../export/checksums.ts";
import { verify } from "../../export/verify.ts";
import { importFile } from "../../import/import-file.ts";
import { loadStudy } from "../../study/file/load.ts";
import { cli } from "../cli.ts";
import { startClickHouse } from "../clickhouse.ts";
import { scratchFolder } from "../scratch.ts";
import { unzip, zip } from "../zip.ts";
import { exporter, filesOf, probe, viewers } from "./fixture.ts";

const { data, store, add, draft } = await exporter();
after(() => store.close());

const HOSTILE = `=1+1,"<script>&\\input{/etc/passwd}$%#_^~[é漢`;
const LONG = "tls13-x25519mlkem768-WITHAVERYLONGUNBROKENWORDINITSMIDDLE-padded-variant-";
const failing = {
  probes: [
    probe("a", 30),
    probe("b", null, "timed_out"),
    probe("*[c]", 5),
    ...["A", "B"].map((end) => probe(LONG + end, 7)),
  ],
};
const partial = {
  probes: [
    { ...probe("a", 30), tls: null },
    { ...probe("b", 40), connect: null },
  ],
};
const people = [viewers(300), viewers(60, failing), viewers(5, partial), viewers(120, { browser: HOSTILE })]
  .flat()
  .map((viewer) => ({ ...viewer, revision: "r1" }));
await add(people);
const settings = {
  ...loadStudy("default"),
  ...{
    name: "trial",
    order: "fixed",
    retention_days: 30,
    comparison: { a: "a", b: "b", target_pairs: 5000 },
  },
  operator: { name: "Example Lab", contact: "lab@example.org", ethics_approval: "Board 12/34" },
  geography: ["GeoLite2-Country", "ipinfo ipinfo_lite.mmdb"],
  certificates: { x: { chain: "/private/chain.pem", key: "/private/key.pem" } },
};
await store.insert("revisions", [
  { study: "trial", revision: "r1", loaded: 0, settings: JSON.stringify(settings) },
]);
const made = await draft({ metric: undefined });
const files = filesOf(made.folder);

const pick = (rows, like) => rows.map((row) => Object.fromEntries(like.map((name) => [name, row[name]])));
const TIMES = ["suite", "n", "p10", "p25", "p50", "p75", "p90", "p50_low", "p50_high"];
const DIFFERENCE = ["n", "median_diff", "ci_low", "ci_high", "median_percent"];

test("with nothing to withhold, the tables are those of report and compare", async () => {
  for (const metric of ["tls", "connect"]) {
    const own = (name) => made.table(name).filter((row) => row.metric === metric);
    assert.deepEqual(
      pick(own("percentiles"), TIMES),
      pick((await percentiles(store, { metric })).rows, TIMES),
    );
    const compared = await compare(store, { metric, a: "a", b: "b" });
    assert.deepEqual(
      pick(
        own("differences-overall").filter(({ suite }) => suite === "b"),
        DIFFERENCE,
      ),
      pick(compared.rows, DIFFERENCE),
    );
  }
  assert.deepEqual(
    pick(
      made.table("failure-rates-overall").filter(({ suite }) => suite === "b"),
      ["attempted", "failure_rate"],
    ),
    [{ attempted: 485, failure_rate: 0.123711 }],
  );
});

test("the descriptor validates, and each table fits its schema and its Parquet twin", async () => {
  const loaded = await datapackage.Package.load(join(made.folder, "datapackage.json"), { strict: true });
  const tables = loaded.resources.filter((resource) => resource.tabular);
  assert.equal(tables.length, 8);
  for (const resource of tables) {
    const rows = await resource.read({ keyed: true });
    const twin = join(made.folder, "tables", `${resource.name}.parquet`);
    const expected = await store.query("SELECT * FROM file({twin:String})", { twin });
    assert.deepEqual(JSON.parse(JSON.stringify(rows).replaceAll("'=", "=")), expected);
  }
  execFileSync("sha256sum", ["--check", "--strict", "SHA256SUMS"], { cwd: made.folder });
});

test("labels stay text in CSV, SVG and LaTeX, and the LaTeX compiles", () => {
  assert.ok(made.table("percentiles").some(({ browser }) => browser === `'${HOSTILE}`));
  assert.match(files["figures/percentiles-tls.svg"], /&lt;script&gt;/);
  assert.doesNotMatch(files["figures/percentiles-tls.svg"], /<script/);
  const cwd = scratchFolder();
  cpSync(join(made.folder, "latex"), cwd, { recursive: true });
  const log = execFileSync("pdflatex", ["-halt-on-error", "-interaction=nonstopmode", "all-tables.tex"], {
    cwd,
  });
  assert.match(String(log), /Output written on all-tables.pdf/);
  assert.doesNotMatch(String(log), /passwd\)|Overfull|too large/);
  const names = files["latex/differences-tls.tex"].replace(/\\(allowbreak|penalty50)\{\}/g, "");
  for (const end of "AB") assert.ok(names.includes(LONG + end));
});

test("figures are grey, and as wide as a column", () => {
  for (const [path, text] of Object.entries(files).filter(([path]) => path.endsWith(".svg"))) {
    assert.doesNotMatch(text, /NaN|undefined/, path);
    assert.ok(Number(/width="([\d.]+)"/.exec(text)[1]) <= 241, path);
    for (const [colour] of text.matchAll(/#[0-9a-f]{6}\b/g)) assert.match(colour, /^#(..)\1\1$/, path);
  }
});

test("the statement says what the study did, and no path gets out", () => {
  for (const fact of [
    "a fixed order",
    "Board 12/34",
    "after 30 days",
    "interim",
    "GeoLite2 data created by MaxMind",
    "powered by IPinfo",
    "consented.*at least 450",
  ]) {
    assert.match(files["methods-and-ethics.md"], new RegExp(fact));
  }
  assert.doesNotMatch(Object.values(files).join(), /\/private\/|probe\.localhost/);
});

test("a failed export leaves nothing, and spares what was there", async () => {
  const out = join(scratchFolder(), "package");
  await assert.rejects(draft({ country: ["XX"] }, { out }), /Nothing can be released/);
  const stop = new AbortController();
  const onStep = (step) => step.startsWith("Writing") && stop.abort(new Error("Stopped."));
  await assert.rejects(draft({}, { out, onStep, signal: stop.signal }), /Stopped/);
  assert.deepEqual(readdirSync(dirname(out)), []);
  assert.deepEqual(await store.query("SELECT name FROM system.tables WHERE name LIKE 'working%'"), []);
  writeFileSync(join(dirname(out), "notes.txt"), "mine");
  await assert.rejects(draft({}, { out: dirname(out) }), /Name a new folder/);
});

test("a cluster gives the same package", async (t) => {
  const { env, stop } = await startClickHouse({ shards: 2 });
  const cluster = await exporter(env);
  t.after(() => cluster.store.close().then(stop));
  await cluster.add(people);
  await cluster.store.insert("revisions", await store.query("SELECT * FROM revisions"));
  assert.deepEqual(
    filesOf((await cluster.release({ metric: undefined })).folder)["figures/percentiles-tls.vl.json"].match(
      /"p50".*/g,
    ),
    files["figures/percentiles-tls.vl.json"].match(/"p50".*/g),
  );
  await cluster.add(viewers(1));
  const again = await cluster.draft({ metric: undefined });
  assert.deepEqual(again.table("differences"), made.table("differences"));
});

test("approval removes the draft's marks, and any later edit fails verification", async () => {
  const marked = (all) =>
    Object.keys(all).filter((path) => /unreviewed/i.test(all[path]) && /^(tables|latex|figures)/.test(path));
  const visible = Object.keys(files).filter(
    (path) => /^(tables|latex|figures)/.test(path) && !/pdf$|all-tables/.test(path),
  );
  assert.deepEqual(
    marked(files).filter((path) => !path.endsWith("pdf")),
    visible,
  );
  const run = (...args) => cli(["--data", data, "export", ...args]);
  await assert.rejects(verify(made.folder, data), /no approval/);

  const table = join(made.folder, "tables/percentiles.csv");
  const original = readFileSync(table);
  appendFileSync(table, "tls,Lynx\n");
  await assert.rejects(made.approve(), /tables\/percentiles.csv was changed/);
  writeFileSync(table, original);
  for (const litter of [".DS_Store", "tables/Thumbs.db"]) writeFileSync(join(made.folder, litter), "text");
  const { stdout, stderr } = await run("approve", made.folder, "--reviewer", "R. Viewer", "--format", "json");
  const { archive, seal } = JSON.parse(stdout || assert.fail(stderr));
  assert.deepEqual(marked(filesOf(made.folder)), []);
  assert.equal(JSON.parse(readFileSync(join(data, "exports/audit.jsonl"))).reviewer, "R. Viewer");
  assert.match((await run("verify", archive)).stdout, /Intact: release 1, approved by R. Viewer/);
  const elsewhere = join(scratchFolder(), "none");
  const unsealed = (...more) => cli(["--data", elsewhere, "export", "verify", archive, ...more]);
  const [refused, settled] = await Promise.all([unsealed(), unsealed("--checksums-only")]);
  assert.deepEqual([refused.code, settled.code], [1, 0]);
  assert.match(refused.stderr, /no audit log here.*--seal.*--checksums-only/);
  assert.match(settled.stdout, /^Not authenticated/);
  assert.ok(!existsSync(elsewhere));

  writeFileSync(join(made.folder, "tables/Thumbs.db"), "text");
  mkdirSync(join(made.folder, "RETRACTED"));
  await assert.rejects(verify(made.folder, data), /(?=.*Thumbs.db was added)(?=.*RETRACTED\/ was added)/);
  for (const added of ["tables/Thumbs.db", "RETRACTED"])
    rmSync(join(made.folder, added), { recursive: true });

  const bytes = readFileSync(archive);
  const commented = Buffer.concat([bytes.subarray(0, -2), Buffer.from("\x09\x00RETRACTED")]);
  // The last record says, six bytes from its end, where the list of entries starts.
  const listStart = bytes.readUInt32LE(bytes.length - 6);
  const padded = Buffer.concat([
    bytes.subarray(0, listStart),
    Buffer.from("RETRACTED"),
    bytes.subarray(listStart),
  ]);
  padded.writeUInt32LE(listStart + 9, padded.length - 6);
  const entries = await unzip(readFileSync(archive));
  const edited = join(scratchFolder(), "edited.zip");
  const renamed = Buffer.from(
    Buffer.from(entries["approval.json"]).toString().replace("R. Viewer", "Nobody"),
  );
  const twice = await zip({ "README.me": original, ...entries });
  const { "README.md": _gone, ...fewer } = entries;
  for (const [content, cause] of [
    [await zip({ ...entries, "tables/percentiles.csv": original }), /percentiles.csv was changed/],
    [await zip({ ...entries, "extra.csv": original }), /extra.csv was added/],
    [await zip({ ...entries, "approval.json": renamed }), /approval.json was changed/],
    [await zip({ ...entries, "RETRACTED/": undefined }), /RETRACTED\/ was added/],
    [commented, /not the archive that was approved/],
    [padded, /not the archive that was approved/],
    [await zip(entries), /not the archive that was approved/],
    [await zip(fewer), /README.md is missing/],
    [Buffer.concat([bytes, Buffer.from("RETRACTED")]), /damaged, or is not a release/],
    [Buffer.from(twice.toString("latin1").replaceAll("README.me", "README.md"), "latin1"), /duplicate/],
    [await zip({ ...entries, "../up": original }), /damaged, or is not a release/],
    [await zip({ zeros: Buffer.alloc(1e6) }), /over 200 times its size/],
    [readFileSync(archive).subarray(0, 9000), /damaged/],
  ]) {
    writeFileSync(edited, content);
    await assert.rejects(verify(edited, elsewhere), cause);
  }
  assert.equal((await run("verify", edited)).code, 1);

  // A forger who redoes every hash still cannot match the seal.
  appendFileSync(table, "tls,Lynx\n");
  const { SHA256SUMS: _sums, "approval.json": _approval, ...sums } = await checksumsIn(made.folder);
  writeFileSync(join(made.folder, "SHA256SUMS"), listing(sums));
  writeFileSync(
    join(made.folder, "approval.json"),
    approvalText(sealed({ ...JSON.parse(stdout), content_hash: sha256(listing(sums)) })),
  );
  await assert.rejects(verify(made.folder, data), /no such approval/);
  await assert.rejects(verify(made.folder, elsewhere, { seal }), /not the one given/);
  rmSync(archive);
});

test("import and report reproduce a row-level package as far as its statement says", async () => {
  const rows = await draft({ metric: undefined }, { rows: true });
  await verify((await rows.approve()).archive, data);
  assert.match(
    readFileSync(join(rows.folder, "privacy-report.md"), "utf8"),
    /ROW-LEVEL DATA.*may recognise the rows/s,
  );
  await importFile(store, join(rows.folder, "rows.csv"));
  const counts = ["suite", "attempted", "failure_rate"];
  const everyProbe = await percentiles(store, { source: "imported" });
  assert.deepEqual(pick(everyProbe.rows, counts), pick(rows.table("failure-rates"), counts));
  for (const metric of ["tls", "connect"]) {
    const own = rows.table("percentiles").filter((row) => row.metric === metric);
    const again = (await percentiles(store, { source: "imported", metric })).rows;
    assert.deepEqual(pick(again, ["suite", "n"]), pick(own, ["suite", "n"]));
    for (const [place, row] of again.entries()) {
      for (const level of ["p25", "p50", "p75"])
        assert.ok(Math.abs(row[level] - own[place][level]) <= 0.5, `${metric} ${row.suite} ${level}`);
    }
    const { reproduced } = rows.entry.record.contents;
    const stated = reproduced.filter((row) => row.label === "b" && row.metric === metric);
    const compared = await compare(store, { source: "imported", metric, a: "a", b: "b" });
    const differences = ["median_diff", "plain_mean_diff"];
    assert.deepEqual(pick(compared.rows, differences), pick(stated, differences));
    const pairs = rows.table("differences-overall").find((row) => row.suite === "b" && row.metric === metric);
    assert.equal(compared.rows[0].n, pairs.n);
  }
});

test("figures and LaTeX name the filters and the lab's Safari, and exclusions count the chosen arms", async () => {
  await add(viewers(60, { source: "lab", browser: "Safari", ...failing }));
  const { folder, table } = await draft({ source: "lab", country: ["DE"], suite: ["a"] });
  for (const path of ["figures/percentiles-tls-overall.vl.json", "latex/percentiles-tls-overall.tex"]) {
    assert.match(readFileSync(join(folder, path), "utf8"), /Country: DE.*WebKitGTK/s);
  }
  assert.equal(table("exclusions").find(({ reason }) => reason === "timed_out").impressions, null);
});

test("imported viewers whom no release knows are pointed out to the author and the reviewer", async () => {
  const { folder, notice } = await draft({ source: "imported", by: [] });
  assert.match(
    (await cli(["--data", data, "export", "review", folder])).stdout,
    /SHA256SUMS.*Warning: .*do not approve/s,
  );
  assert.match(notice, /new ids or as another data set, do not approve/);
  assert.match(readFileSync(join(folder, "privacy-report.md"), "utf8"), /new ids or under another data set/);
});
