import { isLocalName } from "../../common/addresses.ts";
import type { Study } from "../../study/study.ts";
import { frontOf, probeDomainFault } from "../deployment.ts";
import { type Finding, findingsOf } from "./finding.ts";

/** What a study must say before it meets the public. */
export function checkSettings(study: Study): Finding[] {
  const { ok, note, warn, fail } = findingsOf("study");
  const { host, secure } = frontOf(study);
  if (isLocalName(host))
    return [note(`"${study.name}" is a rehearsal: only this machine can reach ${host}.`)];
  const overlap = probeDomainFault(host, study.endpoints.domain);
  const findings = [
    !secure &&
      fail("collector.url is not HTTPS, so ad slots would block it.", "Run `firstflight init --force`."),
    overlap && fail(overlap, `Set endpoints.domain to a name of its own, such as probe.${host}.`),
    isLocalName(study.endpoints.domain) &&
      fail(
        "Probes would go to the viewer's own machine.",
        `Set endpoints.domain, for example to probe.${host}.`,
      ),
    !study.operator &&
      fail("The notice does not say who runs the study.", 'Add "operator", with "name" and "contact".'),
    !study.retention_days && warn("Rows would be kept for ever.", 'Set "retention_days".'),
    study.paused &&
      warn("The study is paused, so no viewer is measured.", 'Set "paused: false" when the campaign starts.'),
  ].filter((finding) => typeof finding === "object");
  const { hosting_database } = study.collector;
  const crawlers = hosting_database
    ? []
    : [
        warn(
          "Nothing marks data centres, so ad checkers and crawlers that run a browser would count as viewers.",
          'Set "hosting_database" under "collector"; docs/collector.md says which files will do.',
        ),
      ];
  const silent = study.consent.no_signal_basis ? "measures" : "skips";
  const fine = ok(
    `"${study.name}" keeps rows for ${study.retention_days} days, and ${silent} slots with no consent signal.`,
  );
  return [...(findings.length > 0 ? findings : [fine]), ...crawlers];
}
