/**
 * A probe's hostname is `TICKET-POSITION-DEFINITION.DOMAIN`: one label, so that a wildcard certificate
 * covers it. The ticket is the collector's, new for each impression, so no connection can be reused.
 */

import type { Arm } from "./arm.ts";
import { armDomain } from "./arm-domain.ts";
import type { Study } from "./study.ts";

export interface ProbeName {
  /** Up to 48 lower-case letters and digits, which keeps the label within DNS's 63 characters. */
  ticket: string;
  position: number;
  definition: string;
}

export function probeHostname(domain: string, { ticket, position, definition }: ProbeName): string {
  return `${ticket}-${position}-${definition}.${domain}`;
}

export function parseProbeHostname(domain: string, hostname: string): ProbeName | undefined {
  const match = /^([a-z0-9]{1,48})-(\d{1,3})-([0-9a-f]{8})\.(.+)$/.exec(hostname.toLowerCase());
  if (match?.[4] !== domain) return undefined;
  return { ticket: match[1] as string, position: Number(match[2]), definition: match[3] as string };
}

export function armPort({ endpoints, arms }: Study, arm: Pick<Arm, "id">): number {
  return endpoints.port + (endpoints.port_per_arm ? arms.findIndex(({ id }) => id === arm.id) : 0);
}

export function probeUrl(
  study: Study,
  arm: Pick<Arm, "id" | "definition">,
  ticket: string,
  position: number,
): string {
  const port = armPort(study, arm);
  const domain = armDomain(
    study.endpoints.domain,
    study.arms.find(({ id }) => id === arm.id),
  );
  const hostname = probeHostname(domain, { ticket, position, definition: arm.definition });
  return `https://${hostname}${port === 443 ? "" : `:${port}`}/`;
}
