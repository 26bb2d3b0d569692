import type { Command } from "commander";
import { printable, type RowFormat, toJson } from "../../common/text/tables.ts";
import { suiteHandshake } from "../../server-cost/model/handshakes.ts";
import { type ModelInputs, timeNow } from "../../server-cost/model/inputs.ts";
import { chosenModel, chosenPredictions } from "../../server-cost/model/run.ts";
import { modelReport, predictionReport, speedTable } from "../../server-cost/model/text.ts";
import { allSteps, stepsOf } from "../../server-cost/primitives.ts";
import { modelFigure } from "../../server-cost/report/figures.ts";
import { speedsOf } from "../../server-cost/report/stored.ts";
import { outputFormat, writeFigure } from "../figure-output.ts";
import { chosenStudy, withStore } from "../options.ts";
import { formatRows, writeResult } from "../print.ts";
import { terminal } from "../progress.ts";

const warn = (text: string): void => console.error(printable(text));

const inputsOf = (command: Command): ModelInputs => ({
  ...command.opts(),
  withStore: (work) => withStore(command, work),
  feedback: terminal,
});

export async function runTime(command: Command): Promise<void> {
  const { suites, seconds, format, out } = command.opts<{
    suites?: string[];
    seconds: number;
    format: RowFormat;
    out?: string;
  }>();
  const study = suites && (await chosenStudy(command));
  const steps = study ? stepsOf(suites.map((name) => suiteHandshake(name, study))) : allSteps;
  const speeds = speedsOf(await withStore(command, (store) => timeNow(store, steps, terminal, seconds)));
  await writeResult(format === "table" ? speedTable(speeds) : formatRows(speeds, format), out);
}

export async function runFit(command: Command): Promise<void> {
  const [format, { out }] = [outputFormat(command), command.opts()];
  const model = await chosenModel(inputsOf(command));
  if (format === "table") return writeResult(modelReport(model), out);
  model.warnings.forEach(warn);
  if (format === "json") return writeResult(toJson(model), out);
  if (format === "csv") {
    const rows = model.fits.flatMap(({ residuals, ...fit }) =>
      residuals.map((point) => ({ ...fit, ...point })),
    );
    return writeResult(formatRows(rows, format), out);
  }
  await writeFigure(command, (look) => modelFigure(model, look));
}

export async function runPredict(command: Command): Promise<void> {
  const { format, out, ...choices } = command.opts();
  const { predictions, warnings, changed } = await chosenPredictions(inputsOf(command), {
    ...choices,
    study: () => chosenStudy(command),
  });
  warnings.forEach(warn);
  await writeResult(
    format === "table" ? predictionReport(predictions, changed) : formatRows(predictions, format),
    out,
  );
}
