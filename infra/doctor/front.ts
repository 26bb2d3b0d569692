import type { X509Certificate } from "node:crypto";
import { isLocalName } from "../../common/addresses.ts";
import type { Study } from "../../study/study.ts";
import { frontOf } from "../deployment.ts";
import { checkExpiry } from "./certificates.ts";
import { causeOf, type Finding, findingsOf } from "./finding.ts";
import { type Answer, type FrontClient, frontClient } from "./front-client.ts";

const PRIVATE_ROUTES = ["/metrics", "/healthz", "/readyz", "/login", "/api/views"];
const CADDY_LOG = "journalctl -u firstflight-front";

export interface FrontCheck {
  findings: Finding[];
  leaf?: X509Certificate;
  /** Present if the collector answers through the front. */
  client?: FrontClient;
}

/** Checks the front at one address. `script` is the probe.js that the study makes. */
export async function checkFront(
  study: Study,
  address: string,
  roots: string[],
  script: string,
): Promise<FrontCheck> {
  const { ok, warn, fail } = findingsOf("front");
  const { origin, host } = frontOf(study);
  const client = frontClient(study, address, roots);
  let served: Answer;
  try {
    served = await client("/probe.js");
  } catch (error) {
    const cure = /CERT|ISSUER|SIGNATURE/.test(causeOf(error))
      ? `Read why Caddy has no valid certificate (${CADDY_LOG}), and check this machine's clock. For a private CA, give its root with --ca.`
      : `Start Caddy (systemctl start firstflight-front), and read whether it got its certificate (${CADDY_LOG}).`;
    return { findings: [fail(`${origin} fails at ${address} (${causeOf(error)}).`, cure)] };
  }

  const { leaf } = served;
  const findings = leaf
    ? [checkExpiry("front certificate", leaf, `Read why Caddy has not renewed it (${CADDY_LOG}).`)]
    : [];
  if (served.status !== 200) {
    const cure =
      "Start the collector (systemctl start firstflight-collector), and run Caddy with infra/Caddyfile.";
    return {
      leaf,
      findings: [...findings, fail(`${origin}/probe.js answers ${served.status} at ${address}.`, cure)],
    };
  }
  if (
    leaf &&
    !isLocalName(host) &&
    !(await frontClient(study, address, [])("/probe.js").catch(() => false))
  ) {
    findings.push(
      warn(
        "Only your own root verifies it, so the public's browsers refuse it.",
        'In infra/hosts.json, set "private_ca" to false and remove any "acme_server". Then run `firstflight apply`.',
      ),
    );
  }

  const [notice, ad, ...others] = await Promise.all(
    ["/notice", "/ad/300x250", ...PRIVATE_ROUTES].map((route) => client(route).catch(() => undefined)),
  );
  const exposed = PRIVATE_ROUTES.filter((_, index) => (others[index]?.status ?? 404) !== 404);
  const useCaddyfile = "Run Caddy with infra/Caddyfile, which lists the public routes.";
  const faults = [
    served.body !== script &&
      fail(
        "The probe.js that it serves is not this study's.",
        "Give the collector this study file and this version of Firstflight; its log says if it refused an edit.",
      ),
    (notice?.status !== 200 || ad?.status !== 200) &&
      fail("It does not serve the notice and the creative.", useCaddyfile),
    exposed.length > 0 && fail(`Private routes are open to the public: ${exposed.join(", ")}.`, useCaddyfile),
  ].filter((finding) => finding !== false);
  const fine = ok(`${origin} serves the creative and the notice, and no private route, at ${address}.`);
  return { leaf, client, findings: [...findings, ...(faults.length > 0 ? faults : [fine])] };
}
