import { spawnSync } from "node:child_process";
import { setTimeout } from "node:timers/promises";

/** One thing that a command will do to this machine, said before it is done. */
export interface Change {
  says: string;
  make(): unknown;
}

/** Runs a program to its end, with its output shown only if it fails. */
export function run(program: string, ...args: string[]): string {
  const { status, stdout, stderr, error } = spawnSync(program, args, { encoding: "utf8" });
  if (status === 0) return stdout;
  throw new Error(
    `\`${[program, ...args].join(" ")}\` failed:\n${error?.message ?? (stdout + stderr).trim()}`,
  );
}

export const unitIs = (state: "active" | "enabled", unit: string) =>
  spawnSync("systemctl", [`is-${state}`, "--quiet", unit]).status === 0;

/** Tries until `faultOf` finds none, or throws the last one. */
export async function retryUntilOk(
  limitMs: number,
  faultOf: () => Promise<string | undefined>,
): Promise<void> {
  for (const end = Date.now() + limitMs; ; await setTimeout(200)) {
    const fault = await faultOf();
    if (!fault) return;
    if (Date.now() > end) throw new Error(fault);
  }
}
