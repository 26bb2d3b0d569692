/** Checks one site's endpoints: its names, each arm at each address, and its certificates. */

import { randomBytes, type X509Certificate } from "node:crypto";
import { isIPv6 } from "node:net";
import { isLocalName } from "../../common/addresses.ts";
import { wildcardNames } from "../../study/arm-domain.ts";
import { armPort } from "../../study/probe-address.ts";
import type { Study } from "../../study/study.ts";
import { chainFault } from "../chain-files.ts";
import { checkAddresses } from "./addresses.ts";
import { checkArm, checkTrust } from "./arms.ts";
import { checkProbeCertificate } from "./certificates.ts";
import { type Finding, findingsOf } from "./finding.ts";
import { checkHttpsRecords } from "./name-servers.ts";

export interface ExaminedSite {
  /** With the site's own domain and port. */
  study: Study;
  /** From `init` or `add-site`, if they were run. */
  addresses?: string[];
  /** Whether its certificates' files are on this machine. */
  hasFiles: boolean;
}

export async function checkEndpoints(
  site: ExaminedSite,
  roots: string[],
  front?: X509Certificate,
): Promise<Finding[]> {
  const { study, addresses } = site;
  const { domain, port } = study.endpoints;
  const isLocal = isLocalName(domain);
  if (addresses?.length === 0)
    return [
      findingsOf("site").fail(
        "It has no host.",
        "Run `firstflight join` on its host, or take it out of the study.",
      ),
    ];
  const start = isLocal
    ? "Start `firstflight endpoints`, or the whole rehearsal with `firstflight apply`"
    : "Start the endpoints (systemctl start firstflight-endpoints)";
  const names = await Promise.all(
    wildcardNames(study).map((record) => {
      const name = record.replace("*", randomBytes(8).toString("hex"));
      return checkAddresses({ record, name, port, expected: addresses, start });
    }),
  );
  const reachable = names[0]?.reachable ?? [];
  const [records, arms] = await Promise.all([
    isLocal ? [] : checkHttpsRecords(study),
    checkArms(study, reachable, roots, front),
  ]);
  const lacksIpv6 =
    !isLocal && reachable.length > 0 && !(addresses ?? reachable).some((address) => isIPv6(address));
  return [
    ...names.flatMap(({ findings }) => findings),
    ...records,
    ...(lacksIpv6
      ? [findingsOf("IPv6").note("It has no IPv6 address, so every viewer is measured over IPv4.")]
      : []),
    ...(site.hasFiles ? checkFiles(study) : []),
    ...arms,
  ];
}

/** The endpoints do not serve a chain that browsers would refuse, and QUIC shows doctor none, so the files are read. */
const checkFiles = (study: Study): Finding[] =>
  study.arms.flatMap((arm) => {
    const fault = chainFault(study, arm);
    const { fail } = findingsOf(`certificate ${arm.chain}`);
    return fault
      ? fail(
          `Browsers would refuse ${arm.id}.`,
          fault.replace(/^its?/, (it) => `I${it.slice(1)}`),
        )
      : [];
  });

async function checkArms(study: Study, addresses: string[], roots: string[], front?: X509Certificate) {
  const { domain } = study.endpoints;
  const results = await Promise.all(
    study.arms.flatMap((arm) =>
      addresses.map(async (host) => ({
        arm,
        ...(await checkArm(arm, { host, port: armPort(study, arm), domain }, roots)),
      })),
    ),
  );
  const findings = [
    ...results.flatMap((result) => result.findings),
    ...results.flatMap(({ arm, presented }) =>
      presented
        ? [
            ...checkProbeCertificate(arm.chain, presented.leaf, domain, front),
            ...checkTrust(study.arms, arm, presented),
          ]
        : [],
    ),
  ];
  const trusts = results.flatMap(({ presented }) => presented?.trust ?? []);
  if (!isLocalName(domain) && trusts.length > 0 && trusts.every((trust) => trust === "none")) {
    findings.push(
      findingsOf("trust").fail(
        "No arm has a trusted certificate, so a campaign would measure nothing.",
        "Run `firstflight apply`. For a private CA, give its root with --ca.",
      ),
    );
  }
  return findings;
}
