import {
  type BannerSettings,
  type Beacon,
  BLOCKED,
  LOADED,
  type Plan,
  type PlanRequest,
  type ProbeResult,
  REFUSED,
} from "../study/wire.ts";
import { isClockCoarse } from "./clock.ts";
import { probeByFetch } from "./fetch-probe.ts";
import { probeByFrame } from "./frame-probe.ts";
import { request } from "./request.ts";
import { leaveMark, wasSeen } from "./seen-mark.ts";
import { pause, untilAllowed } from "./wait.ts";

const COLLECTOR_TIMEOUT_MS = 5000;
// Off-screen frames get their timers up to a second late.
const SLEEP_MS = 2000;

/** Runs one impression. It stands still whenever `basis` is negative, as it is after a refusal. */
export async function measure(
  [collector, purposes, vendor, , markKey]: BannerSettings,
  campaign: string | undefined,
  basis: () => number,
) {
  // keepalive lets a beacon outlive the page.
  const post = (route: string, body: PlanRequest | Beacon) =>
    request(collector + route, COLLECTOR_TIMEOUT_MS, {
      method: "POST",
      body: JSON.stringify(body),
      keepalive: true,
    });

  await untilAllowed(basis);
  const s = wasSeen(markKey, collector);
  const answer = await post("/plan", { b: basis(), c: campaign, s, k: [purposes, vendor] });
  if (answer.status !== 200) return;
  const plan: Plan = await answer.json();

  const beacon: Beacon = { t: plan.t, c: isClockCoarse() ? 1 : 0, p: [] };
  const send = () => (basis() < 0 ? undefined : post("/beacon", beacon).catch(() => {}));
  // Lets the collector tell a viewer who left from a beacon that was lost.
  addEventListener("pagehide", () => {
    beacon.e = 1;
    send();
    // A page that comes back from the browser's cache must keep that word.
    basis = () => -1;
  });
  const allowed = () => untilAllowed(() => basis());
  let hidden = false;
  document.addEventListener("visibilitychange", () => (hidden = true));

  await allowed();
  leaveMark(markKey);
  const probe = plan.f ? probeByFetch : probeByFrame;
  const tryUrl = async (url: string) => {
    await allowed();
    return probe(url, plan.w);
  };
  let sent: ReturnType<typeof send>;
  for (const url of plan.u) {
    const [waitMs, prime, waitAfterMs] = plan.b?.[beacon.p.length] || [];
    if (waitMs) await pause(waitMs);
    if (prime) {
      await tryUrl(prime);
      await pause(waitAfterMs);
    }
    await allowed();
    hidden = false;
    const startedAt = Date.now();
    const clockOffset = startedAt - performance.now();
    const result: ProbeResult = await probe(url, plan.w);
    // Asleep, some systems stop the monotonic clock, and the others overrun the time-out.
    const slept = Date.now() - Math.min(performance.now() + clockOffset, startedAt + plan.w) > SLEEP_MS;
    // Stopping the page, or in WebKit starting to leave it, ends a probe as a refusal does. A true one repeats.
    const again = result[0] === REFUSED && (await tryUrl(url))[0];
    // On a busy device, the first report that the page's policy blocks a probe can come too late.
    if (again === BLOCKED) result[0] = BLOCKED;
    result[1] = hidden || slept || again === LOADED ? 1 : 0;
    beacon.p.push(result);
    // Two beacons at once could need a new connection, whose handshake would compete with a probe's.
    await sent;
    // This one travels while the next probe's new hostname is looked up, which no timing includes.
    sent = send();
  }
  // Each beacon repeats those before it, so only the last needs a second try.
  if ((await sent)?.ok) return;
  await allowed();
  await send();
}
