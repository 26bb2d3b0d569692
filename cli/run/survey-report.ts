import type { Command } from "commander";
import { surveyFigure } from "../../survey/report/figures.ts";
import { hostLines } from "../../survey/report/host-text.ts";
import { scanNamed, surveyReport } from "../../survey/report/report.ts";
import { formatReport } from "../../survey/report/text.ts";
import { countHosts, listScans } from "../../survey/storage.ts";
import { isRowFormat, outputFormat, writeFigure } from "../figure-output.ts";
import { withStore } from "../options.ts";
import { formatRows, writeResult } from "../print.ts";

export function runReport(command: Command): Promise<void> {
  const format = outputFormat(command);
  const { out, scans, hosts, ...question } = command.opts();
  if (!isRowFormat(format) && (scans || hosts))
    throw new Error("Only tables have figures. Choose --format table, json or csv.");
  return withStore(command, async (store) => {
    if (hosts && isRowFormat(format)) {
      const { scan } = scanNamed(await listScans(store), question.scan);
      return writeResult(hostLines(store, scan, format), out);
    }
    if (scans && isRowFormat(format)) {
      const rows = (await listScans(store)).map(async ({ scan, started, finished }) => ({
        scan,
        started,
        hosts: await countHosts(store, scan),
        finished,
      }));
      return writeResult(formatRows(await Promise.all(rows), format), out);
    }
    const report = await surveyReport(store, question);
    for (const warning of report.warnings) console.error(`Warning: ${warning}`);
    if (isRowFormat(format)) return writeResult(formatReport(report, format), out);
    await writeFigure(command, (look) => surveyFigure(report, look));
  });
}
