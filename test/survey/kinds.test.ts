// A report works out each kind of host once, which must never pool hosts that differ.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { migrate } from "../../store/migrate.ts";
import { openStore } from "../../store/open.ts";
import { kinds } from "../../survey/report/kinds.ts";
import { surveyReport } from "../../survey/report/report.ts";
import { insertHosts, saveScan } from "../../survey/storage.ts";
import { scratchFolder } from "../scratch.ts";
import { dated, modern } from "./sample-hosts.ts";

const store = await openStore(scratchFolder());
after(() => store.close());

async function countsOf(scan, tables) {
  await saveScan(store, { scan, started: "2027-01-01T00:00:00.000Z", finished: true, list: "" });
  return (await surveyReport(store, { scan, tables })).tables.map(({ rows }) =>
    Object.fromEntries(rows.filter((row) => row.hosts).map((row) => [row.label, row.hosts])),
  );
}

const withChain = (host, changes) => ({ ...host, chains: [{ ...host.chains[0], ...changes }] });

test("a kind's hash covers every value that its tables can read", async () => {
  for (const [name, values] of Object.entries(kinds)) {
    const [{ sql }] = await store.query(
      `SELECT default_expression AS sql FROM system.columns
       WHERE database = currentDatabase() AND table = 'survey_hosts' AND name = {name:String}`,
      { name },
    );
    const hashed = sql
      .replaceAll("`", "")
      .replace(/tuple\((\w+)\)/, "$1")
      .replace(/^cityHash64\((.*)\)$/, ", $1,");
    for (const value of Object.values(values))
      assert(hashed.includes(`, ${value},`), `${name} lacks ${value}`);
  }
});

test("hosts that differ in one value are counted apart, even in null against 0", async () => {
  const hints = [null, 0, 0, 300].map((hint, rank) => ({
    ...modern(`h${rank}`, rank),
    ticket_hint_seconds: hint,
  }));
  await insertHosts(store, "hints", hints);
  assert.deepEqual(await countsOf("hints", ["tickets"]), [{ Unknown: 1, 0: 2, 300: 1 }]);
  const chains = [
    { bytes: 2000 },
    { bytes: 2999 },
    { bytes: 3000 },
    { security_bits: null },
    { security_bits: 0 },
  ];
  await insertHosts(
    store,
    "chains",
    chains.map((changes, rank) => withChain(modern(`h${rank}`, rank), changes)),
  );
  assert.deepEqual(await countsOf("chains", ["chain-bytes", "security-level"]), [
    { "2000–2999": 4, "3000–3999": 1 },
    { 0: 1, 112: 3 },
  ]);
});

test("a host that is scanned again counts once, as it is now, also beside rows from before there were kinds", async () => {
  await store.command("ALTER TABLE survey_hosts DROP COLUMN handshake_kind, DROP COLUMN chain_kind");
  await store.command("DELETE FROM migrations WHERE name = '080-survey-kinds.sql'");
  await insertHosts(store, "again", [dated("a", 1), dated("b", 2), modern("c", 3)]);
  await migrate(store);
  await store.command("SYSTEM STOP MERGES survey_hosts");
  const rescan = (host, rank) =>
    insertHosts(store, "again", [{ ...modern(host, rank), time: "2027-01-02T00:00:00.000Z" }]);
  const counts = () => countsOf("again", ["protocols", "chains"]);
  await rescan("a", 1);
  assert.deepEqual(await counts(), [
    { SSLv3: 1, "TLSv1.0": 1, "TLSv1.2": 2, "TLSv1.3": 2 },
    { "Complete and trusted": 2, Incomplete: 1 },
  ]);
  await rescan("b", 2);
  const allModern = [{ "TLSv1.2": 3, "TLSv1.3": 3 }, { "Complete and trusted": 3 }];
  assert.deepEqual(await counts(), allModern);
  await store.command("SYSTEM START MERGES survey_hosts");
  await store.command("OPTIMIZE TABLE survey_hosts FINAL");
  assert.deepEqual(await counts(), allModern);
});
