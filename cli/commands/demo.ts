import { type Command, Option } from "commander";
import { browserNames } from "../../lab/browsers/names.ts";
import { slotKinds } from "../../lab/publisher-page.ts";
import { listOf, numberFrom, repeated, studyOption, wholeFrom } from "../options.ts";

export function register(program: Command): void {
  program
    .command("demo")
    .description("run the whole experiment on this machine, with real browsers over an emulated link")
    .addOption(studyOption())
    .option("--browsers <list>", `any of ${browserNames.join(",")}`, listOf(browserNames), ["chromium"])
    .option("--impressions <n>", "impressions for each browser and link (default: 12)")
    .option(
      "--parallel <n>",
      "impressions at once (default: as many as leave the machine quiet)",
      wholeFrom(1, 32),
    )
    .option("--slots <list>", `slots to take in turn: any of ${slotKinds.join(",")}`, listOf(slotKinds), [
      ...slotKinds,
    ])
    .option(
      "--chain-like <file>",
      "give the lab's chain the shape of this PEM chain; once for each key type",
      repeated,
    )
    .option(
      "--ocsp-delay <ms>",
      "how long the lab's OCSP responder takes",
      numberFrom(0, 10_000, { ms: 1 }),
      0,
    )
    .option(
      "--out <file>",
      "the figure: SVG, PNG, PDF or HTML (default: box-plot.svg or curve.svg in the data folder)",
    )
    .option("--exit", "stop after the report, and serve no dashboard")
    .optionsGroup("The link. A list, such as --loss 0,1,5, makes a sweep:")
    .option("--profile <list>", "any of fibre,cable,4g,3g,satellite")
    .option("--rtt <list>", "the round trip, in ms (default: 50)")
    .option("--bandwidth <list>", "Mbit/s towards the browser (default: no limit)")
    .option("--loss <list>", "per cent of packets lost, each way")
    .option("--initcwnd <list>", "the server's initial window, in TCP segments (default: 10)")
    .option("--congestion <list>", "the server's TCP: cubic, bbr or reno (default: cubic)")
    .option("--upload <mbits>", "Mbit/s from the browser (default: the bandwidth)")
    .option(
      "--queue <packets>",
      "how many may wait for the bandwidth (default: a round trip's worth, at least 100)",
    )
    .option("--loss-burst <packets>", "lose packets in bursts of this mean length")
    .option("--seed <n>", "the seed of the losses (default: a new one)")
    .option("--jitter <ms>", "random extra delay each way, at most")
    .addOption(
      new Option("--link <kind>", "the kind of link (default: packet, where possible)").choices([
        "packet",
        "relay",
      ]),
    )
    .action(async (_options, command) => (await import("../run/demo.ts")).runDemo(command));
}
