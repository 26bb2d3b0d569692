/**
 * Tells whether the clock can be trusted to date and delete rows by. The time of boot, by the clock, stays the same
 * unless the clock jumps. It is kept in the data folder, so that a command which starts during a jump deletes nothing.
 */
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";

export const SETTLING_MINUTES = 15;
const LARGEST_STEP_S = 600;
const BOOT_ID = "/proc/sys/kernel/random/boot_id";

const bootTime = (up: number) => Math.floor(Date.now() / 1000) - up;

/** Gives the function that says whether the clock has jumped, and has neither come back nor settled since. */
export function watchClock(secondsUp = uptime): () => boolean {
  let bootedAt = bootTime(secondsUp());
  let jumpedAt: number | undefined;
  return () => {
    const up = secondsUp();
    if (Math.abs(bootTime(up) - bootedAt) > LARGEST_STEP_S) {
      jumpedAt ??= up;
      if (up < jumpedAt + SETTLING_MINUTES * 60) return true;
    }
    [bootedAt, jumpedAt] = [bootTime(up), undefined];
    return false;
  };
}

export function isClockSteady(dataFolder: string): boolean {
  const path = join(dataFolder, "clock");
  const boot = existsSync(BOOT_ID) ? readFileSync(BOOT_ID, "utf8").trim() : "boot";
  const up = Math.floor(uptime());
  const bootedAt = bootTime(up);
  const [knownBoot, knownBootedAt, knownSteadyAt] = existsSync(path)
    ? readFileSync(path, "utf8").split(" ")
    : [];
  if (knownBoot === boot && Math.abs(bootedAt - Number(knownBootedAt)) <= LARGEST_STEP_S)
    return up >= Number(knownSteadyAt);
  // A clock is often wrong just after a boot too.
  const steadyAt = knownBoot ? (knownBoot === boot ? up : 0) + SETTLING_MINUTES * 60 : 0;
  writeFileSync(path, `${boot} ${bootedAt} ${steadyAt}\n`);
  return up >= steadyAt;
}
