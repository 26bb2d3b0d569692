import { resolve } from "node:path";
import type { Command } from "commander";
import { publicUrl } from "../../client/creative/banner.ts";
import { verdicts } from "../../client/creative/rules.ts";
import { impressionCost } from "../../client/creative/traffic.ts";
import { writeCreatives } from "../../client/creative/write.ts";
import { isLocalName } from "../../common/addresses.ts";
import { toJson } from "../../common/text/tables.ts";
import { chosenStudy, dataFolder } from "../options.ts";
import { formatRows, writeResult } from "../print.ts";

export async function runCreative(command: Command): Promise<void> {
  const [options, study] = [command.opts(), await chosenStudy(command)];
  const out = resolve(options.out);
  const { files, rules, heaviestBytes } = await writeCreatives(study, {
    ...options,
    out,
    dataFolder: dataFolder(command),
  });
  const isLocal = isLocalName(new URL(study.collector.url).hostname);
  const faults = rules.flatMap(({ rule, faults }) => faults.map((fault) => `  ${rule}: ${fault}`));
  const platforms = verdicts(rules, isLocal, Boolean(study.consent.no_signal_basis));
  const { probes, kb, mostKb } = impressionCost(study);
  if (options.format === "json") {
    const traffic = { heaviest_bytes: heaviestBytes, impression_kb: kb, impression_most_kb: mostKb };
    await writeResult(toJson({ files, ...traffic, rules, platforms }));
  } else {
    console.log(
      formatRows(
        rules.map(({ rule, faults }) => ({ rule, met: faults.length > 0 ? "NO" : "yes" })),
        "table",
      ),
    );
    console.log(formatRows(platforms, "table"));
    console.log(
      `The heaviest creative loads ${Math.ceil(heaviestBytes / 1000)} kB. Clicks lead to ${publicUrl(study, "notice")}`,
    );
    const most = mostKb > kb ? `, or ${mostKb} kB where Chromium blocks third-party cookies` : "";
    console.log(`A viewer who is measured makes up to ${probes} probes, which add about ${kb} kB${most}.`);
  }
  console.error(`Wrote ${files.length} files to ${out}. Open preview.html there to see the banners.`);
  console.error(
    `Make and place them again after changing "name" or "consent": the collector turns away a tag that asks for less consent than the study.`,
  );
  if (isLocal) {
    console.error(
      "This creative works only on this machine. For a campaign, first run `firstflight init` with a domain.",
    );
    if (faults.length > 0) console.error(faults.join("\n"));
    return;
  }
  if (!study.operator) {
    console.error(
      `The notice does not say who runs the study. Add "operator", with "name" and "contact", before it goes live.`,
    );
  }
  if (faults.length > 0) throw new Error(`Ad platforms would refuse this creative.\n${faults.join("\n")}`);
}
