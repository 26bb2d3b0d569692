/** The measures that only the quality checks read. */
import { outcomeCode } from "../../study/rows.ts";
import type { Measure } from "./measures.ts";

/** 1 for an impression that is not known to be its viewer's first, and 0 for one that is. */
export const unknownFirstTime: Measure = {
  columns: { unknown: "ifNull(seen, true)" },
  labels: [],
  identity: [],
  value: "unknown",
};

/**
 * The browser's time for a handshake minus the endpoint's, in whole ms. On TLS 1.2 the browser may wait for one more
 * round trip than the endpoint sees, so there a gap of up to two of the viewer's shortest counts as none.
 */
export const timingGaps: Measure = {
  columns: { slack: "2 * ifNull(toFloat64(rtt), 0)" },
  arrays: {
    suite: "probe.suite",
    judged: `arrayMap((outcome, cold, browser, endpoint) -> toInt8(outcome) = ${outcomeCode("ok")} AND NOT cold
      AND isNotNull(browser) AND isNotNull(endpoint), probe.outcome, probe.cold, probe.tls, probe.server_ms)`,
    version: "probe.version",
    gap: "arrayMap((browser, endpoint) -> toFloat64(assumeNotNull(browser)) - toFloat64(assumeNotNull(endpoint)), probe.tls, probe.server_ms)",
  },
  naming: { protocol: "arrayMap(version -> ifNull(version, ''), probe.version)" },
  labels: ["suite", "protocol"],
  identity: ["cityHash64(suite)", "ifNull(cityHash64(version), 0)"],
  where: "judged",
  value: "round(gap - CAST(ifNull(version = '1.2', 0) AS UInt8) * least(greatest(gap, 0.), slack))",
};
