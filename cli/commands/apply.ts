import type { Command } from "commander";
import { parts } from "../../infra/apply/parts.ts";
import { CERTBOT_FLAGS, changingCommand } from "../change-options.ts";
import { listOf } from "../options.ts";

export function register(program: Command): void {
  changingCommand(program, "apply")
    .description(
      "as root, get the certificates and start the services, or run a rehearsal; it is safe to repeat",
    )
    .argument("[certbot flags...]", CERTBOT_FLAGS)
    .option("--only <list>", `some of: ${parts.join(", ")}`, listOf(parts))
    .action(async (flags, _options, command) => (await import("../run/deploy.ts")).runApply(command, flags));
}
