import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { readSheet } from "../../common/sheet/sheet.ts";
import { readNumber, readTime } from "../../common/sheet/spelling.ts";
import { scratchFolder } from "../scratch.ts";

const folder = scratchFolder();
const columns = { name: { read: String }, tls_ms: { read: readNumber }, time: { read: readTime } };

function read(content, options = {}, name = "sheet.csv") {
  writeFileSync(join(folder, name), content);
  return readSheet(join(folder, name), columns, options);
}
const values = async (...args) => (await read(...args)).map(({ line, ...row }) => row);

const clean = "name,tls_ms,time\né,1234.5,2026-03-04T10:00:00Z\nb,,2026-03-14T22:30:00Z\n";
const expected = [
  { name: "é", tls_ms: 1234.5, time: Date.UTC(2026, 2, 4, 10) / 1000 },
  { name: "b", tls_ms: null, time: Date.UTC(2026, 2, 14, 22, 30) / 1000 },
];

for (const [name, content] of Object.entries({
  clean,
  "Excel's UTF-8": `\ufeff${clean.replaceAll("\n", "\r\n")}`,
  "Excel's Unicode text": Buffer.from(`\ufeff${clean.replaceAll(",", "\t")}`, "utf16le"),
  "old Mac line ends": clean.replaceAll("\n", "\r").trim(),
  German: "sep=;\nName;TLS (ms);Time\né;1.234,5;04.03.2026 10:00\n;;\nb;;14.03.2026 22:30\n",
  American: 'Run 1\n\nname,tls_ms,time,\né,"1,234.5",3/4/26 10:00 AM,\nb,N/A,3/14/26 10:30 PM\n',
  British: "name,tls_ms,time\né,1234.5,04/03/2026 10:00\nb,,14/03/2026 22:30\n",
  "padded and quoted":
    'name, tls_ms, time\né, "1,234.5", 2026-03-04 15:30+05:30\nb, , 20260314T183000-0400\n',
  "padded, but not before a quote":
    'name, tls_ms, time\né,"1,234.5", 2026-03-04 10:00\nb, , 2026-03-14 22:30\n',
  "two files joined": clean.replace("\nb,", "\nname,tls_ms,time\nb,"),
})) {
  test(`reads ${name}`, async () => assert.deepEqual(await values(content), expected));
}

test("reads gzip", async () => assert.deepEqual(await values(gzipSync(clean), {}, "a.csv.gz"), expected));

test("a doubt is settled by a later cell or an option, and never guessed", async () => {
  const doubtful = "name;tls_ms;time\na;1.234;2026-01-01\n";
  await assert.rejects(read(doubtful), /line 2: tls_ms "1.234" may be 1.234 or 1234/);
  assert.equal((await read(`${doubtful}b;0,5;2026-01-01`))[0].tls_ms, 1234);
  assert.equal((await read(`${doubtful}b;0.5;2026-01-01`))[0].tls_ms, 1.234);
  assert.equal((await read(doubtful.replaceAll(";", ",")))[0].tls_ms, 1.234);
  await assert.rejects(read('name,tls_ms,time\na,"1,234",2026-01-01'), /may be 1234 or 1.234/);
  const date = "name,tls_ms,time\na,1,01/02/2026\n";
  await assert.rejects(read(date), /line 2: time .* day or its month first/);
  assert.equal((await read(date, { spelling: { dates: "dmy" } }))[0].time, Date.UTC(2026, 1, 1) / 1000);
});

test("an error names the line on which the row starts", async () => {
  const start = `Title\nname,tls_ms,time\n${'"two\r\nlines",1,2026-01-01\r\n'.repeat(5000)}`;
  for (const [row, cause] of [
    ["a,fast,2026-01-01", "not a number"],
    ["a,1,2026-02-30", "not a time"],
    ["a,1,5,2026-01-01", "4 cells"],
    ["a,1", "2 cells"],
    ['"a,1,2026-01-01', "quote"],
  ]) {
    await assert.rejects(
      read(`${start}${row}\nb,1,2026-01-01\n`),
      new RegExp(`sheet.csv: line 10003.*${cause}`),
    );
  }
  await assert.rejects(read(""), /empty/);
  await assert.rejects(read("name,time\na,2026-01-01"), /no column is named tls_ms/);
});

test("one error names all the columns that a header lacks", async () => {
  const optional = { read: String, optional: true };
  const wanted = { name: { read: String }, browser: optional, os: optional, agent: optional };
  const file = join(folder, "header.csv");
  const either = [["browser", "os"], ["agent"]];
  writeFileSync(file, "browser,other\na,b\n");
  await assert.rejects(
    readSheet(file, wanted, { either }),
    /no column is named name or os\. The header must name: name, and either browser and os, or agent\.$/,
  );
  writeFileSync(file, "name,other\na,b\n");
  await assert.rejects(readSheet(file, wanted, { either }), /no column is named agent\. The header/);
});

test("any table comes back as it was written", async () => {
  const row = fc.record({
    name: fc.string({ unit: fc.constantFrom(...'a,;\t"\n é漢') }).map((text) => `x${text}x`),
    tls_ms: fc.integer({ min: -1e6, max: 1e6 }).map((tenths) => tenths / 10),
    time: fc.integer({ min: 0, max: 4e9 }),
  });
  const property = fc.asyncProperty(
    fc.array(row),
    fc.constantFrom(",", ";", "\t"),
    async (rows, separator) => {
      const lines = rows.map(({ name, tls_ms, time }) => [
        `"${name.replaceAll('"', '""')}"`,
        String(tls_ms).replace(".", separator === ";" ? "," : "."),
        new Date(time * 1000).toISOString(),
      ]);
      const text = [Object.keys(columns), ...lines].map((cells) => cells.join(separator)).join("\r\n");
      assert.deepEqual(await values(text), structuredClone(rows));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test("a time reads the same in its plain form and with an offset", () => {
  const attempt = (text) => {
    try {
      return readTime(text, {});
    } catch ({ message }) {
      return message;
    }
  };
  const two = (count) => Array.from({ length: count }, (_, n) => String(n).padStart(2, "0"));
  for (const year of [2024, 2026])
    for (const month of two(14))
      for (const day of two(33)) {
        const time = `${year}-${month}-${day} 23:59:58.75`;
        assert.equal(attempt(`${time}+00`), attempt(`${time}-0000`), time);
      }
});
