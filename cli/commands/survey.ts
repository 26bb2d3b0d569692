import { type Command, InvalidArgumentError, Option } from "commander";
import { addFigureOutput } from "../figure-output.ts";
import { formatOption, listOf, numberFrom, repeated, wholeFrom } from "../options.ts";

function scanName(text: string): string {
  if (/^[\p{L}\p{N}][\p{L}\p{N}_.:@+ -]{0,79}$/u.test(text)) return text;
  throw new InvalidArgumentError("Give up to 80 letters, digits, spaces, dots and dashes.");
}

export function register(program: Command) {
  const survey = program.command("survey").description("survey how other servers deploy TLS");

  const scan = survey
    .command("scan")
    .description("scan servers, print what they speak, and store it")
    .argument("[hosts...]", "names, addresses or URLs, each with an optional :PORT")
    .option("--list <file>", "a list of hosts or a ranked CSV, also as .zip or .gz; - reads standard input")
    .option(
      "--scan <name>",
      "store under this name, adding to a scan that has it (default: the time)",
      scanName,
    )
    .option("--restart", "scan the whole list again, instead of resuming")
    .option("--allow-private", "also scan private and loopback addresses")
    .option(
      "--blocklist <file>",
      "more addresses, ranges and domains to leave alone (always read: DATA/blocklist.txt)",
      repeated,
    )
    .option("--rate <n>", "connections a second, over all hosts", numberFrom(0.1, 100_000), 4000)
    .option("--per-address <n>", "connections to one address at once", wholeFrom(1, 16), 4)
    .option("--concurrency <n>", "hosts at once", wholeFrom(1, 5000), 200)
    .option("--timeout <seconds>", "the time allowed for one connection", numberFrom(0.05, 300), 5)
    .option("--resolver <address[:port]>", "name servers to use, separated by commas", listOf())
    .addOption(new Option("--roots <file>", "PEM roots to trust beside Mozilla's").env("NODE_EXTRA_CA_CERTS"))
    .addOption(formatOption("table", "json", "csv"))
    .action(async () => (await import("../run/survey-scan.ts")).printScan(scan));

  const report = survey
    .command("report")
    .description("tabulate a scan, or the change between two")
    .option("--scan <name>", "the scan to tabulate (default: the latest)")
    .option("--against <name>", 'an earlier scan to compare it with, or "previous"')
    .option("--shared", "with --against, count only hosts that both scans covered in full")
    .option("--top <rank>", "count only hosts up to this rank", wholeFrom(1, 2 ** 32 - 1))
    .option("--trusted", "count only hosts with a trusted chain, as cipherscan does")
    .option("--tables <names>", "only these tables, separated by commas", listOf())
    .addOption(new Option("--scans", "list the stored scans instead").conflicts("hosts"))
    .addOption(
      new Option("--hosts", "print the scan's hosts instead").conflicts([
        "against",
        "top",
        "trusted",
        "tables",
      ]),
    );
  addFigureOutput(report).action(async () => (await import("../run/survey-report.ts")).runReport(report));
}
