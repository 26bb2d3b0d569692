import { type Command, InvalidArgumentError, Option } from "commander";
import { printable } from "../../common/text/tables.ts";
import { count } from "../../common/text/wording.ts";
import type { ImportSummary } from "../../import/import-file.ts";
import { dataFolder, formatOption } from "../options.ts";
import { stopSignal } from "../until-stopped.ts";

export function register(program: Command) {
  program
    .command("import")
    .description("load measurements from CSV or Parquet")
    .argument("<file>", "columns: impression, time, suite, tcp_ms, tls_ms, and browser and os or user_agent")
    .option(
      "--dataset <name>",
      "a name for files that share impression ids; it is reported as a study",
      datasetName,
    )
    .option("--replace", "delete what the data set held before")
    .option("--keep-first", "where rows disagree about an impression, keep the first")
    .addOption(new Option("--decimal <mark>", "where the file leaves it open").choices(["point", "comma"]))
    .addOption(new Option("--dates <order>", "where the file leaves it open").choices(["dmy", "mdy"]))
    .addOption(formatOption("table", "json"))
    .action(async (file: string, { format, decimal, dates, ...options }, command: Command) => {
      const { deferStore } = await import("../../store/open.ts");
      const store = await deferStore(dataFolder(command));
      // The store starts while the file is read. If it fails, its first statement says so.
      const started = store.ready().catch(() => {});
      const [{ importFile }, { startProgress }] = await Promise.all([
        import("../../import/import-file.ts"),
        import("../progress.ts"),
      ]);
      const progress = startProgress("Reading (%)", 100);
      let shown = 0;
      try {
        const summary = await importFile(store, file, {
          ...options,
          spelling: { ...(decimal && { decimal }), ...(dates && { dates }) },
          signal: stopSignal(),
          onProgress(share) {
            const percent = Math.floor(share * 100);
            if (percent > shown) progress.advance(percent - shown);
            shown = percent;
          },
        }).finally(progress.stop);
        console.log(format === "json" ? JSON.stringify(summary, null, 2) : inWords(summary));
      } finally {
        await started;
        await store.close();
      }
    });
}

function datasetName(text: string): string {
  const name = text.trim().toLowerCase();
  if (/^[a-z0-9][a-z0-9._-]{0,62}$/.test(name)) return name;
  throw new InvalidArgumentError('Use up to 63 letters, digits, ".", "_" and "-".');
}

function inWords(summary: ImportSummary) {
  const { dataset, rows, repeated_rows, impressions, new_impressions, new_probes, bots, outcomes } = summary;
  const { extended_impressions: extended } = summary;
  const { ok = 0, ...others } = outcomes;
  const leftOut = Object.entries(others).map(([outcome, n]) => `${count(n)} ${outcome.replace("_", " ")}`);
  const known = impressions - new_impressions;
  return [
    `Read ${count(rows)} rows, and added ${count(new_impressions)} impressions and ${count(new_probes)} probes to the data set "${dataset}".`,
    known > 0 && `${count(known)} impressions were there already, and count once.`,
    extended > 0 && `${count(extended)} of them gained probes or details from this file.`,
    repeated_rows > 0 && `${count(repeated_rows)} rows repeat a probe, which counts once.`,
    `${count(ok)} probes have a timing.`,
    leftOut.length > 0 && `Counted, but left out of percentiles: ${leftOut.join(", ")}.`,
    summary.stored_as_other.length > 0 &&
      printable(`Stored as Other: ${summary.stored_as_other.join(", ")}.`),
    bots > 0 &&
      `${count(bots)} impressions are from bots. Reports leave them out, unless you add --include bot.`,
  ]
    .filter(Boolean)
    .join("\n");
}
