import type { Command } from "commander";
import { isFileFormat, rowChunks } from "../../common/text/row-chunks.ts";
import { numberFrom, wholeFrom, withStore } from "../options.ts";
import { formatOf, formatOrEndingOption } from "../output-options.ts";
import { formatRows, writeResult } from "../print.ts";

/** Leaves room for the collector and its store on a server of 2 GB. */
const MEGABYTES = 500;
const SECONDS = { printed: 30, saved: 1800 };

export function register(program: Command): void {
  program
    .command("sql")
    .description("run a read-only query on the stored tables; the view `probes` has one row a probe")
    .argument("<query>", 'a ClickHouse query, such as "SHOW TABLES"; "-" reads it from standard input')
    .addOption(formatOrEndingOption(["table", "json", "csv", "parquet"]))
    .option("--out <file>", "write any number of rows to a .csv, .json or .parquet file")
    .option(
      "--max-seconds <n>",
      `the time that it may take (default: ${SECONDS.printed}, or ${SECONDS.saved} with --out)`,
      numberFrom(0.1, 86_400),
    )
    .option("--max-memory <mb>", "the memory that it may take", wholeFrom(10, 1e6), MEGABYTES)
    .action(async (argument: string, { out, maxSeconds, maxMemory }, command) => {
      const [{ readOnlyQuery, readOnlyRows }, { text }] = await Promise.all([
        import("../../store/read-only.ts"),
        import("node:stream/consumers"),
      ]);
      const format = formatOf(command);
      const query = argument === "-" ? await text(process.stdin) : argument;
      const caps = { seconds: maxSeconds ?? (out ? SECONDS.saved : SECONDS.printed), megabytes: maxMemory };
      await withStore(command, async (store) => {
        if (isFileFormat(format)) {
          const rows = await readOnlyRows(store, query, caps, { streamed: Boolean(out) });
          return writeResult(rowChunks(rows, format), out);
        }
        const { columns, rows } = await readOnlyQuery(store, query, caps);
        const named = rows.map((row) => Object.fromEntries(columns.map((name, index) => [name, row[index]])));
        await writeResult(formatRows(named, "table", columns), out);
      });
    });
}
