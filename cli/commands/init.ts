import type { Command } from "commander";
import { dataFolder } from "../options.ts";

export function register(program: Command): void {
  program
    .command("init")
    .description("write a study, its secrets and its deployment files; it asks for what the flags leave out")
    .option("--domain <name>", "the name of the creative, notice and collector; localhost for a rehearsal")
    .option("--address <list>", "the server's public IPv4 and IPv6 addresses")
    .option("--operator <name>", "who runs the study, for the notice")
    .option("--contact <address>", "where viewers can reach them")
    .option("--retention-days <n>", "how long rows are kept")
    .option("--basis <text>", 'your basis for measuring in slots with no consent signal, or "none"')
    .option("--name-server <name>", "a name that the server already has, so that one NS record is enough")
    .option(
      "--dns <own|provider>",
      "who answers for the domain: this server (the default), or your DNS provider",
    )
    .option("--acme-server <url>", "the directory of an ACME CA (default: Let's Encrypt)")
    .option("--probe-domain <name>", "a name for probes alone (default: probe.DOMAIN)")
    .option("--endpoints-address <list>", 'the addresses of a second host for the endpoints, or "none"')
    .option("--preset <name>", "the arms to measure, such as default, pq-chain, http3 or resumption")
    .option("--name <name>", "the study's name (default: that of the preset)")
    .option("--campaigns <list>", "labels that tell placements apart")
    .option("--private-ca", "have Caddy sign the front's certificate itself, for a closed network")
    .option("--force", "write a new study, and keep the old one beside it")
    .action(async (flags, command) => {
      const { initFolder } = await import("../../infra/init.ts");
      const { studyPath, keepsStudy, infraFiles, nextSteps } = await initFolder(dataFolder(command), flags);
      console.log(
        `${keepsStudy ? "Kept" : "Wrote"} ${studyPath}. Beside it are secrets/, and these in infra/:`,
      );
      console.log(`  ${infraFiles.join(", ")}\n\n${nextSteps}`);
    });
}
