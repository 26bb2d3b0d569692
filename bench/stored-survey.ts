/**
 * A large survey, made inside ClickHouse from a few hundred kinds of host. One in twenty has one of 500 ticket
 * lifetimes, which gives the long tail of rare configurations that a report must work out one by one.
 */
import { settle } from "../store/embedded/settle.ts";
import type { Store } from "../store/store.ts";
import type { HostRow } from "../survey/rows.ts";
import { legacySuites } from "../survey/scan/offers.ts";
import { insertHosts, saveScan } from "../survey/storage.ts";
import { dated, failed, modern, suite } from "../test/survey/sample-hosts.ts";
import { tlsSuites } from "../tls/iana.ts";

const KINDS = 500;
const BATCH = 100_000;

/** A fifth fail. The rest have from 9 to 74 suites over all their versions, and 27 on average. */
function kindOfHost(index: number): HostRow {
  const name = String(index);
  if (index % 5 === 0) return failed(name, index, index % 2 ? "timeout" : "invalid_hostname");
  const row = index % 7 ? modern(name, index) : dated(name, index);
  const ids = legacySuites.slice(index % 11, (index % 11) + 5 + (index % 19));
  const versions = index % 3 ? (["TLSv1.2"] as const) : (["TLSv1.0", "TLSv1.1", "TLSv1.2"] as const);
  const more = versions.flatMap((protocol) =>
    ids.map((id) => suite(protocol, id, tlsSuites.get(id)?.exchange === "DHE" ? 2048 : null)),
  );
  const chains = row.chains.map((chain) => ({
    ...chain,
    bytes: 2000 + 7 * index,
    root: chain.root && `CN=Root ${index % 40}`,
  }));
  return { ...row, suites: [...row.suites, ...more], chains };
}

export async function fillSurvey(store: Store, hosts: number, scan = "generated"): Promise<void> {
  const kinds = `kinds of ${scan}`;
  await insertHosts(
    store,
    kinds,
    Array.from({ length: KINDS }, (_, index) => kindOfHost(index)),
  );
  // Joining such wide rows is slow, so one batch is made and then copied under other names.
  await store.command(
    `CREATE TABLE batch ENGINE = MergeTree ORDER BY host AS
     SELECT kinds.* REPLACE (lower(hex(reinterpretAsFixedString(cityHash64(number)))) AS host, number + 1 AS rank)
     FROM numbers({size:UInt64}) AS n
     JOIN (SELECT * FROM survey_hosts WHERE scan = {kinds:String}) AS kinds ON kinds.rank = sipHash64(number) % ${KINDS}`,
    { size: Math.min(hosts, BATCH), kinds },
    { settings: { max_block_size: 8192 } },
  );
  for (let made = 0; made < hosts; made += BATCH) {
    await store.command(
      `INSERT INTO survey_hosts SELECT * REPLACE ({scan:String} AS scan,
         concat(host, '-', {made:String}, '.test') AS host, rank + {made:UInt32} AS rank,
         if(status = 'ok' AND cityHash64(host, {made:UInt32}) % 20 = 0, 60 * (sipHash64(host, {made:UInt32}) % 500), ticket_hint_seconds) AS ticket_hint_seconds)
       FROM (SELECT * FROM batch WHERE rank + {made:UInt32} <= {hosts:UInt32})`,
      { scan, made, hosts },
      { settings: { max_threads: 1, optimize_on_insert: 0 } },
    );
  }
  await store.command("DROP TABLE batch SYNC");
  await saveScan(store, { scan, started: new Date().toISOString(), finished: true, list: "" });
  await settle(store);
}
