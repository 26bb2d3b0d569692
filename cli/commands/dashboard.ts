import type { Command } from "commander";
import { dataFolder, wholeFrom, withStore } from "../options.ts";
import { stopSignal, untilStopped } from "../until-stopped.ts";

export function register(program: Command): void {
  const command = program
    .command("dashboard")
    .description("serve the dashboard and its API for a data folder, with no collector")
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--port <port>", "the port (default: any free one)", wholeFrom(0, 65_535));
  command.action(async ({ host, port = 0 }) => {
    const { startAnalystServer } = await import("../../server/analyst/app.ts");
    const signal = stopSignal();
    await withStore(command, async (store) => {
      const server = await startAnalystServer({ store, dataFolder: dataFolder(command), host, port });
      console.log(`Dashboard: ${server.loginUrl}`);
      console.error("The link holds the credential. Press Ctrl-C to stop.");
      await untilStopped(signal);
      await server.close();
    });
  });
}
