import { join, resolve } from "node:path";
import type { Command } from "commander";
import { formatView } from "../../analysis/output/formats.ts";
import { curve } from "../../analysis/views/curve.ts";
import { percentiles } from "../../analysis/views/percentiles.ts";
import { quality } from "../../analysis/views/quality.ts";
import { writeFile } from "../../common/write-files.ts";
import { measureDemo } from "../../lab/demo.ts";
import { curveOf, settingsOf } from "../../lab/sweep/combinations.ts";
import { startAnalystServer } from "../../server/analyst/app.ts";
import { type LinkSettings, linkSettings } from "../../study/file/link-settings.ts";
import { chosenStudy, dataFolder, withStore } from "../options.ts";
import { formatOfFile } from "../output-options.ts";
import { terminal } from "../progress.ts";
import { stopSignal, untilStopped } from "../until-stopped.ts";

const settingOfOption: Record<string, keyof LinkSettings> = {
  profile: "profile",
  rtt: "rtt_ms",
  jitter: "jitter_ms",
  bandwidth: "bandwidth_mbits",
  upload: "upload_mbits",
  queue: "queue_packets",
  loss: "loss_percent",
  "loss-burst": "loss_burst",
  initcwnd: "initcwnd",
  congestion: "congestion",
  seed: "seed",
  impressions: "impressions",
};

/** The options that a study's `lab` section could hold, read by the same rules. */
function settingsFrom(command: Command): LinkSettings {
  const entries = command.options.flatMap((option) => {
    const [setting, typed] = [settingOfOption[option.name()], command.getOptionValue(option.attributeName())];
    if (!setting || typed === undefined) return [];
    const { data, error } = linkSettings.shape[setting].safeParse(
      option.flags.endsWith("<list>") ? typed.split(",") : typed,
    );
    if (error) throw new Error(`${option.long} ${error.issues[0]?.message}`);
    return [[setting, data]];
  });
  return Object.fromEntries(entries);
}

export async function runDemo(command: Command): Promise<void> {
  const options = command.opts();
  const study = await chosenStudy(command);
  const settings = settingsOf(study, settingsFrom(command));
  const along = curveOf(settings);
  const plotFile = resolve(options.out ?? join(dataFolder(command), along ? "curve.svg" : "box-plot.svg"));
  const plotFormat = formatOfFile(plotFile);
  const signal = stopSignal();

  await withStore(command, async (store) => {
    const { ocspDelay: ocspDelayMs, chainLike: chainsLike, link, browsers, slots, parallel } = options;
    const name = await measureDemo(
      { study, settings, ocspDelayMs, chainsLike, link, browsers, slots },
      { store, journalFolder: join(dataFolder(command), "sweeps"), parallel, signal },
      terminal,
    );
    const question = { source: "lab" as const, study: [name] };
    const view = along ? await curve(store, { ...question, ...along }) : await percentiles(store, question);
    const { warnings } = await quality(store, question);
    console.log(await formatView(view, "table"));
    for (const warning of new Set([...view.warnings, ...warnings])) console.error(warning);
    writeFile(plotFile, await formatView(view, plotFormat));
    console.log(`${along ? "Curve" : "Box plot"}: ${plotFile}`);
    if (options.exit) return;

    const dashboard = await startAnalystServer({
      store,
      dataFolder: dataFolder(command),
      host: "127.0.0.1",
      port: 0,
    });
    const address = new URL(dashboard.loginUrl);
    address.search = String(new URLSearchParams({ source: "lab", study: name }));
    console.log(`Dashboard: ${address}`);
    console.error("Press Ctrl-C to stop.");
    await untilStopped(signal);
    await dashboard.close();
  });
}
