/** Judges what the collector hears from each site: its arms, and its TCP settings. */
import type { CheckPlan } from "../../server/collector/intake.ts";
import { ROUTES_DIFFER } from "../../study/endpoint-report.ts";
import type { Study } from "../../study/study.ts";
import { isRehearsal } from "../deployment.ts";
import { type Finding, findingsOf, ofSite } from "./finding.ts";

type Heard = CheckPlan["check"]["sites"][number];

export function checkSites(study: Study, sites: Heard[]): Finding[] {
  return sites.flatMap((site) =>
    ofSite(site.name, [
      checkPlan(study, site),
      ...(site.arms.length > 0 && !isRehearsal(study) ? [checkWindow(study, site)] : []),
    ]),
  );
}

function checkPlan(study: Study, { arms, problems }: Heard): Finding {
  const { ok, fail } = findingsOf("plan");
  const missing = study.arms.map(({ id }) => id).filter((id) => !arms.includes(id));
  if (missing.length === 0) return ok(`Plans can hold all ${arms.length} arms.`);
  const what =
    arms.length === 0
      ? "The collector would send no viewer there."
      : `Plans leave out ${missing.join(", ")}.`;
  return fail(
    [what, ...problems].join(" "),
    "Run `firstflight apply` on each host, so that all have the same study and secret, and read the endpoints' log.",
  );
}

function checkWindow({ endpoints: { initcwnd, congestion } }: Study, { tcp = {}, problems }: Heard): Finding {
  const { ok, note, warn, fail } = findingsOf("window");
  const inForce =
    problems.find((text) => text.startsWith(ROUTES_DIFFER)) ??
    `The initial window is ${tcp.initcwnd ?? "not known"}, and congestion control is ${tcp.congestion ?? "not known"}.`;
  if ((initcwnd && initcwnd !== tcp.initcwnd) || (congestion && congestion !== tcp.congestion)) {
    return fail(
      `${inForce} The study asks for ${[initcwnd, congestion].filter(Boolean).join(" and ")}.`,
      "Run `firstflight apply` on the endpoints' host, and read journalctl -u firstflight-tcp.",
    );
  }
  if (!tcp.initcwnd || !tcp.congestion)
    return warn(
      inForce,
      `Install iproute2 on the endpoints' host, or set "endpoints.initcwnd" and "endpoints.congestion".`,
    );
  return initcwnd
    ? ok(inForce)
    : note(`${inForce} The window is the machine's own; "endpoints.initcwnd" sets another.`);
}
