import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, beforeEach, test } from "node:test";
import { duration, TimeUnit, tableFromArrays, tableToIPC } from "@uwdata/flechette";
import { parquetWriteBuffer } from "hyparquet-writer";
import { MIN_ROLLED_ROWS } from "../../analysis/queries/rollups.ts";
import { percentiles } from "../../analysis/views/percentiles.ts";
import { VERSION } from "../../common/version.ts";
import { importFile } from "../../import/import-file.ts";
import { openStore } from "../../store/open.ts";
import { RULES } from "../../study/timings.ts";
import { cli } from "../cli.ts";
import { startClickHouse } from "../clickhouse.ts";
import { scratchFolder } from "../scratch.ts";

const [data, files] = [scratchFolder(), scratchFolder()];
const store = await openStore(data, {});
after(() => store.close());
beforeEach(() => store.command("TRUNCATE TABLE impressions"));

const HEADER = "impression,time,suite,tcp_ms,tls_ms,browser,os";
const row = (id, suite, tls, tcp = 10) => `${id},2026-03-04T10:15:00Z,${suite},${tcp},${tls},chrome,WINDOWS`;
let made = 0;
function write(lines, header = HEADER) {
  const file = join(files, `${made++}.csv`);
  writeFileSync(file, [header, ...lines].join("\n"));
  return file;
}
const load = (file, options = {}, into = store) => importFile(into, file, options);
const stored = (from = store) =>
  from.query("SELECT probe.suite AS suites, probe.tls AS tls FROM impressions FINAL ORDER BY tls, suites");

test("gathers an impression's scattered rows, and judges each timing as a beacon's", async () => {
  const rows = [
    row(1, "a", 20.04, 12),
    row(2, "a", -1),
    row(2, "b", 60001),
    row(2, "c", ""),
    row(2, "d", 0, 0),
  ];
  const summary = await load(
    write([...rows, row(1, "b", 30, 9.5), row(1, "c", 5, ""), row(1, "b", 30, 9.5)]),
  );
  assert.deepEqual(summary.outcomes, { ok: 3, reused: 1, no_timing: 1, implausible: 2 });
  assert.equal(summary.repeated_rows, 1);
  const sql = `SELECT browser, os, hour, rtt, probe.tls AS tls, probe.connect AS connect FROM impressions ORDER BY rtt`;
  const viewer = { browser: "Chrome", os: "Windows", hour: "2026-03-04 10:00:00" };
  const none = [null, null, null, null];
  assert.deepEqual(await store.query(sql), [
    { ...viewer, rtt: 9.5, tls: [20, 30, 5], connect: [32, 39.5, null] },
    { ...viewer, rtt: null, tls: none, connect: none },
  ]);
});

test("an impression counts once, in a copy, a reordered file or a file that has grown", async () => {
  const rows = [row(1, "a", 1), row(1, "b", 2), row(2, "a", 3)];
  await load(write(rows));
  assert.equal((await load(write(rows.toReversed()))).new_impressions, 0);
  assert.equal((await load(write([...rows, row(3, "a", 4)]))).new_impressions, 1);
  assert.equal((await stored()).length, 3);
});

test("ids that clash with other values are refused, until the file has a data set of its own", async () => {
  const [first, second] = [
    [1, 2, 3],
    [1, 5, 6],
  ].map((times) => write(times.map((ms, id) => row(id, "a", ms))));
  await load(first);
  for (const keepFirst of [false, true])
    await assert.rejects(load(second, { keepFirst }), /line 3: .*--dataset/);
  for (const _ of [1, 2]) await load(second, { dataset: "second" });
  assert.deepEqual(
    (await stored()).map(({ tls }) => tls[0]),
    [1, 1, 2, 3, 5, 6],
  );
});

/** Twenty viewers unless told otherwise, whose timings depend on `seed`. */
const sample = (seed, { suites = ["a", "b"], length = 20 } = {}) =>
  Array.from({ length }, (_, id) =>
    suites.map((suite) =>
      row(id, suite, (300 + ((id * 37 + seed * 101 + suite.charCodeAt(0) * 53) % 499)) / 10),
    ),
  ).flat();
const ids = async () =>
  (await store.query("SELECT toString(id) AS id FROM impressions FINAL ORDER BY id")).map(({ id }) => id);
const withCountry = (rows) =>
  write(
    rows.map((line) => `${line},US`),
    `${HEADER},country`,
  );

test("a copy with more columns, suites or rows, or with coarser times, adds only what is new", async () => {
  await load(write(sample(1)));
  for (const [file, expected] of [
    [write(sample(1).map((line) => line.replace("10:15:00Z", "10:16"))), [0, 0, 0]],
    [withCountry(sample(1)), [0, 20, 0]],
    [write(sample(1, { suites: ["a", "b", "c"] })), [0, 20, 20]],
    [write(sample(1, { length: 25 })), [5, 0, 10]],
    [
      write(
        sample(1).map((line, n) => `${line},${n % 2}`),
        `${HEADER},position`,
      ),
      [0, 20, 0],
    ],
  ]) {
    const added = await load(file);
    assert.deepEqual([added.new_impressions, added.extended_impressions, added.new_probes], expected);
  }
  const sql =
    "SELECT country, count() AS n, sum(length(probe.tls)) AS probes FROM impressions FINAL GROUP BY 1 ORDER BY 1";
  assert.deepEqual(await store.query(sql), [
    { country: "", n: 5, probes: 10 },
    { country: "US", n: 20, probes: 60 },
  ]);
});

test("a copy that contradicts the first is refused, and with --replace keeps the stored ids", async () => {
  await load(write(sample(1)));
  const before = await ids();
  const changed = (from, to) => write(sample(1).map((line) => line.replace(from, to)));
  for (const file of [
    changed("T10", "T12"),
    changed("chrome", "Edge"),
    changed(/,([ab]),/, ",new-$1,"),
    changed(/\d+\.\d/, (ms) => Math.round(ms)),
    write([...sample(1).slice(0, 16), ...sample(2).slice(16)]),
    write(
      sample(1).map((line, n) => `${line},${n % 2}`),
      `${HEADER},cold`,
    ),
  ]) {
    await assert.rejects(load(file), /line \d+: .*already in the data set.*--dataset.*--replace/);
  }
  for (const file of [withCountry(sample(1)), write(sample(3))]) {
    await load(file, { replace: true });
    assert.deepEqual(await ids(), before);
  }
});

test("later metrics fill in stored probes, and rows say which rules and software judged them", async () => {
  await load(write([row(1, "a", 20), row(1, "b", 20)]));
  const header = `${HEADER},First byte (ms),last_byte_ms`;
  // The second has its first byte before its handshake ends.
  const file = write([`${row(1, "b", 20)},29,70`, `${row(1, "a", 20)},41.5,60`], header);
  assert.equal((await load(file)).extended_impressions, 1);
  const sql =
    "SELECT rules, software, probe.first_byte AS first, probe.last_byte AS last FROM impressions FINAL";
  assert.deepEqual(await store.query(sql), [
    { rules: RULES, software: VERSION, first: [41.5, null], last: [60, 70] },
  ]);
  await assert.rejects(load(write([`${row(1, "a", 20)},42,60`], header)), /other values/);
});

test("impressions that 4cce851 stored are recognised, and keep their ids", async () => {
  // That release gave these ids to two files that both count from 1.
  const released = [
    4066689987792923448n,
    16283948624420897036n,
    17156003348801746099n,
    4066689987807602040n,
    16283948624427192140n,
    17156003348795456243n,
  ];
  const files = [1, 2].map((seed) => sample(seed, { length: 3 }));
  for (const [place, lines] of files.entries()) await load(write(lines), { dataset: `file${place}` });
  await store.command(
    `INSERT INTO impressions SELECT * REPLACE ('imported' AS study,
       {released:Array(UInt64)}[row_number() OVER (ORDER BY impressions.study, probe.tls)] AS id) FROM impressions`,
    { released },
  );
  await load(write(files[0]), { dataset: "x" });
  assert.ok((await ids()).includes("3135607763124020206"));
  const unnamed = async () =>
    (
      await store.query(
        "SELECT toString(id) AS id FROM impressions FINAL WHERE study = 'imported' ORDER BY probe.tls",
      )
    ).map(({ id }) => BigInt(id));
  for (const lines of files) assert.equal((await load(write(lines))).new_impressions, 0);
  assert.equal((await load(withCountry(files[1]))).extended_impressions, 3);
  await assert.rejects(load(write(sample(3, { length: 3 }))), /--dataset/);
  assert.deepEqual((await unnamed()).toSorted(), released.toSorted());
  for (const lines of [files[1].slice(2), files[1]]) await load(write(lines), { replace: true });
  assert.deepEqual(await unnamed(), released.slice(3));
});

test("a cut or shifted row, a user agent or an address is refused, and the last two are not quoted", async () => {
  const start = "2,2026-03-04T10:15Z,b,20";
  for (const line of [
    `${start},4`,
    `${start},45,2,Chrome,Windows,`,
    `${start},45,Windows,US`,
    `${start},45,Dalvik/2.1.0 (Linux; U; Android 13; CANARY),Android`,
    `${start},45,CANARY/4.9,Android`,
    `${start},45,Chrome,Android,203.0.113.9`,
    `${start},45,Chrome,Android,[2001:db8::113]:443`,
    `${start},Mozilla/5.0 (CANARY),Chrome,Android`,
  ]) {
    await assert.rejects(load(write([row(1, "a", 1), line], `${HEADER},country`)), ({ message }) => {
      assert.match(message, /csv: line 3/);
      assert.doesNotMatch(message.split("csv: ")[1], /CANARY|113/);
      return true;
    });
  }
  const timingsLast = "impression,browser,os,time,suite,tcp_ms,tls_ms,note";
  for (const end of ["4", "45,2,"]) {
    const lines = ["45,", end].map((cells, id) => `${id},Chrome,Linux,2026-03-04,a,20,${cells}`);
    await assert.rejects(load(write(lines, timingsLast)), /line 3 has/);
  }
  const lines = [`${row(1, "a", 1)},US`, `# ${row(2, "a", 2)}`, row("#3", "a", 3)];
  assert.equal((await load(write(lines, `${HEADER},country`))).rows, 2);
});

test("R's NA is a missing name, and an id that is missing or has lost digits is refused", async () => {
  for (const [lines, cause] of [
    [[row("NA", "a", 1)], /impression "NA" is missing/],
    [[row("1.23457E+17", "a", 1)], /lost digits/],
    [[`${row(1, "a", "NA")},US`, `${row(2, "a", 1)},NA`], /Namibia/],
    [Array.from({ length: 257 }, (_, suite) => row(1, `s${suite}`, 1)), /over 256 probes/],
    [Array(10_001).fill(row(1, "a", 1)), /10000 rows/],
  ]) {
    await assert.rejects(load(write(lines, `${HEADER},country`)), cause);
  }
  const lines = ["1e+05", "100000.0"].map((id, n) => `${id},2026-03-04,s${n},1,2,NA,Linux,NA`);
  await load(write(lines, `${HEADER},country`));
  assert.deepEqual(await store.query("SELECT browser, country, probe.suite AS suites FROM impressions"), [
    { browser: "", country: "NA", suites: ["s0", "s1"] },
  ]);
});

test("a browser that is not listed is stored as Other", async () => {
  await load(write([row(1, "a", 1).replace("chrome", "brave")]));
  assert.deepEqual(await store.query("SELECT browser FROM impressions"), [{ browser: "Other" }]);
});

test("a name takes the spelling of an earlier file", async () => {
  await load(write([`${row(1, "MySuite", 1)},tokyo`], `${HEADER},site`));
  await load(write([`${row(2, "mysuite", 2)},Tokyo`], `${HEADER},site`), { dataset: "x" });
  assert.deepEqual(await store.query("SELECT DISTINCT site, probe.suite AS suites FROM impressions"), [
    { site: "tokyo", suites: ["MySuite"] },
  ]);
});

test("the summary tells of bots, and of what was there already", async () => {
  const file = (...suites) =>
    write(
      suites.map((suite) => `1,2026-03-04,${suite},10,20,Googlebot/2.1`),
      "impression,time,suite,tcp_ms,tls_ms,user_agent",
    );
  await load(file("a"));
  const { stdout } = await cli(["--data", data, "import", file("a", "b")]);
  assert.match(
    stdout,
    /0 impressions and 1 probes.*1 impressions were there.*1 of them gained.*--include bot/s,
  );
});

test("files of one data set add probes to the same impressions, and may not contradict them", async () => {
  await load(write([row(1, "a", 1)]), { dataset: "x" });
  await load(write([row(1, "b", 2).replace("T10", "T11")]), { dataset: "x" });
  assert.deepEqual(await stored(), [{ suites: ["a", "b"], tls: [1, 2] }]);
  const other = write([row(1, "a", 7)]);
  await assert.rejects(load(other, { dataset: "x" }), /line 2: .*already in the data set "x"/);
  await load(other, { dataset: "y" });
  await load(write([row(1, "a", 8)]), { dataset: "x", replace: true });
  assert.deepEqual(
    (await stored()).map(({ tls }) => tls),
    [[7], [8]],
  );
});

test("an unreadable file names the line and changes nothing", async () => {
  const many = Array.from({ length: 150_000 }, (_, id) => row(id, "a", 5));
  await assert.rejects(load(write([...many, row(0, "b", "fast")])), /line 150002: tls_ms "fast"/);
  const twice = write([row(1, "a", 1), row(2, "a", 1), row(2, "a", 2)]);
  await assert.rejects(load(twice), /line 3: .*two different results/);
  await assert.rejects(load(write([row(1, "a", 1), row(1, "b", 1).replace("chrome", "Edge")])), /line 2/);
  assert.deepEqual(await stored(), []);
  assert.deepEqual(await store.query("SELECT name FROM system.tables WHERE name LIKE 'working%'"), []);
  await load(twice, { keepFirst: true });
  assert.deepEqual(
    (await stored()).map(({ tls }) => tls),
    [[1], [1]],
  );
});

test("Parquet gives what CSV gives, and no user agent or id reaches the data folder", async () => {
  const agent = "Mozilla/5.0 (X11; Linux x86_64; ZQXJKV) Gecko/20100101 Firefox/140.0";
  const sql = `SELECT concat('cookie-WVZQ', toString(intDiv(number, 2))) AS impression,
      toDateTime64('2026-03-04 10:15:00', 6) + number AS time, if(number % 2, 'a', 'b') AS suite,
      toFloat32(12.3) AS tcp_ms, if(number = 3, NULL, toDecimal32(number, 1) / 10) AS tls_ms,
      toBool(number % 3 = 0) AS cold, {agent:String} AS user_agent FROM numbers(3000)`;
  const results = [];
  for (const format of ["Parquet", "CSVWithNames"]) {
    const settings = { output_format_parquet_row_group_size: 701 };
    writeFileSync(join(files, format), await store.bytes(sql, format, { agent }, { settings }));
    const { code, stdout, stderr } = await cli([
      "--data",
      data,
      "import",
      join(files, format),
      "--format",
      "json",
    ]);
    assert.equal(code, 0, stderr);
    results.push(JSON.parse(stdout));
  }
  assert.deepEqual(
    results.map((result) => result.new_impressions),
    [1500, 0],
  );
  assert.deepEqual(await store.query("SELECT DISTINCT browser, browser_version, os FROM impressions"), [
    { browser: "Firefox", browser_version: 140, os: "Linux" },
  ]);
  const tables = readdirSync(data, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const all = await store.bytes("SELECT * FROM impressions", "TSV");
  for (const bytes of [all, ...tables.map((entry) => readFileSync(join(entry.parentPath, entry.name)))]) {
    assert.ok(!bytes.includes("ZQXJKV") && !bytes.includes("WVZQ"));
  }
  writeFileSync(join(files, "cut"), readFileSync(join(files, "Parquet")).subarray(0, 5000));
  await assert.rejects(load(join(files, "cut")), /damaged or cut short/);
});

test("a Parquet column of durations is read in its own unit", async () => {
  const text = { impression: "1", time: "2026-03-04T10:15:00Z", suite: "a", browser: "Chrome", os: "Linux" };
  const types = { tcp_ms: duration(TimeUnit.NANOSECOND), tls_ms: duration(TimeUnit.MICROSECOND) };
  const schema = tableToIPC(tableFromArrays({ tcp_ms: [], tls_ms: [] }, { types }), { format: "stream" });
  const file = join(files, "durations.parquet");
  const columnData = Object.entries({ ...text, tcp_ms: 20_000_000n, tls_ms: 41_500n }).map(
    ([name, value]) => ({ name, data: [value] }),
  );
  const kvMetadata = [{ key: "ARROW:schema", value: Buffer.from(schema).toString("base64") }];
  writeFileSync(file, Buffer.from(parquetWriteBuffer({ columnData, kvMetadata })));
  await load(file, { dataset: "durations" });
  const sql =
    "SELECT toFloat64(tls) AS tls, toFloat64(connect) AS connect FROM probes WHERE study = 'durations'";
  assert.deepEqual(await store.query(sql), [{ tls: 41.5, connect: 61.5 }]);
});

test("imports into a cluster", async (t) => {
  const { env, stop } = await startClickHouse({ shards: 2 });
  const cluster = await openStore(scratchFolder(), env);
  t.after(() => cluster.close().then(stop));
  const file = (suite) => write(Array.from({ length: 40 }, (_, id) => row(id, suite, id)));
  for (const suite of ["a", "b", "b"]) await load(file(suite), { dataset: "x" }, cluster);
  assert.deepEqual(
    await stored(cluster),
    Array.from({ length: 40 }, (_, id) => ({ suites: ["a", "b"], tls: [id, id] })),
  );
  await load(file("c"), { dataset: "x", replace: true }, cluster);
  for (const _ of [1, 2]) await load(file("d"), {}, cluster);
  assert.deepEqual((await stored(cluster)).flatMap(({ suites }) => suites).join(""), "cd".repeat(40));
});

test("a data set that is replaced leaves nothing of itself in the roll-ups", async () => {
  const rows = Array.from({ length: MIN_ROLLED_ROWS }, (_, id) => row(id, "withdrawn", 1 + (id % 50)));
  await load(write(rows), { dataset: "trial" });
  await percentiles(store, {});
  const held = () => store.query("SELECT span FROM rollups WHERE position(cells, 'withdrawn')");
  assert.equal((await held()).length, 1);
  await load(write([row(1, "a", 1)]), { dataset: "trial", replace: true });
  assert.deepEqual(await held(), []);
});
