import { quicIdleMs } from "../../study/probe-needs.ts";
import { refuse, type Serve } from "../engine.ts";
import type { Listener } from "../listener.ts";
import { attemptKey } from "../worker-messages.ts";

/** Long enough for a browser's further tries at one probe. */
const REMEMBER_MS = 10_000;

/**
 * Refuses the TCP hello of a QUIC arm, once QUIC has had its time. Firefox gives up on QUIC as soon as TCP has any
 * answer, even a refusal. A viewer without QUIC tries several times, and waits only the first.
 */
export function refuseTcp({ arm }: Listener): Serve {
  const waited = new Set<string>();
  return (attempt, _hello, name) => {
    const key = attemptKey(name);
    attempt.result = "tcp_only";
    if (waited.has(key)) return refuse(attempt.socket);
    const timer = setTimeout(() => {
      refuse(attempt.socket);
      // A resumed probe has its priming request's hostname, and needs its own time.
      if (arm.session === "resumed") return;
      waited.add(key);
      setTimeout(() => waited.delete(key), REMEMBER_MS).unref();
    }, quicIdleMs(arm));
    attempt.socket.on("close", () => clearTimeout(timer)).resume();
  };
}
