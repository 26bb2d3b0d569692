import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { readQuestion } from "../../analysis/question/text.ts";
import { readWeights } from "../../study/weights.ts";
import { scratchFolder } from "../scratch.ts";

const file = join(scratchFolder(), "people.csv");
function read(text) {
  writeFileSync(file, text);
  return readWeights(file);
}

test("weights may be counts, shares or per cents, in any letter case", async () => {
  for (const text of [
    "country,weight\nNA,1\nunknown,3\n",
    "Name;Country;Weight\r\nNamibia;na;0,25\r\nElsewhere;Unknown;0,75\r\n",
    "weight\tcountry\n25%\tNA\n75 %\tunknown",
  ]) {
    assert.deepEqual(await read(text), {
      name: "people.csv",
      dimensions: ["country"],
      rows: [
        { values: ["na"], weight: 0.25 },
        { values: [""], weight: 0.75 },
      ],
    });
  }
});

test("a file that would weight wrongly is refused, with the line", async () => {
  for (const [text, cause] of [
    ["country,share\nUS,1", /no column is named weight/],
    ["nation,weight\nUS,1", /no column says whom/],
    ["country,weight\nUS,1\nus,2", /line 3 has the same country as line 2/],
    ["country,weight\nUS,1\n,1", /line 3: country is empty/],
    ["country,weight\nUS,1\nDE,2\nTotal,3", /line 4 is a total/],
    ["country,weight\nUS,-1", /line 2: weight "-1" is not a number of 0 or more/],
    ["country,weight\nUS,many", /line 2: weight "many" is not a number\. Write it in digits\.$/],
    ["country,weight\nUS,0", /above 0/],
    ["country,weight\nUS,60%\nFR,0\nDE,40", /line 4: the weight has no % sign/],
    ["country,weight\nUnited States,1", /line 2: .*two-letter code/],
    ["browser_version,weight\n120,1", /Add a browser column/],
    [`asn,weight\n${Array.from({ length: 10_001 }, (_, asn) => `${asn},1`).join("\n")}`, /over 10,000 rows/],
  ]) {
    await assert.rejects(read(text), cause);
  }
});

test("a question from a URL cannot name a file", () => {
  assert.throws(() => readQuestion({ weights: file }), /Only the command line reads a file/);
  assert.deepEqual(readQuestion({ weights: "None" }), { weights: "none" });
});
