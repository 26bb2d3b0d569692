/** What `init` tells its user to do next, as commands for this deployment. */
import which from "which";
import { shellWord } from "./certbot.ts";
import { type Deployment, hasTwoHosts, isRehearsal } from "./deployment.ts";
import { recordsToAdd } from "./dns.ts";

export function nextSteps(deployment: Deployment): string {
  const { study, hosts, dataFolder, programs } = deployment;
  const data = shellWord(dataFolder);
  // In a checkout, neither Node 24 nor Caddy need be on the user's PATH.
  const program = which.sync("firstflight", { nothrow: true })
    ? "firstflight"
    : `${shellWord(programs.node)} ${shellWord(programs.firstflight)}`;
  const firstflight = `${program} --data ${data}`;
  const plugin = hosts.dns === "own" ? "" : " -- --dns-PROVIDER --dns-PROVIDER-credentials FILE";

  const rehearsal = [
    [
      "This is a rehearsal on this machine; --domain makes a real one. Start it in a terminal of its own:",
      `${firstflight} apply`,
    ],
  ];
  const apply = hasTwoHosts(hosts)
    ? [
        ["Start the front and the collector, as root:", `${firstflight} apply`],
        [
          "Install Firstflight in the same way on the endpoints' host, and copy its files there, as root:",
          `tar -cP ${data}/{study.yaml,infra,certificates,lab-ca,secrets/endpoint-report} | ssh root@${hosts.endpoints[0]} tar -xP`,
        ],
        [
          "Start the endpoints there, as root:",
          `${firstflight} apply --only certificates,tcp,endpoints${plugin}`,
        ],
      ]
    : [["Get the certificates and start the services, as root:", `${firstflight} apply${plugin}`]];
  const records = [
    hosts.dns === "own"
      ? "Delegate the name to this server, in the zone above it:"
      : "Add these DNS records:",
    ...recordsToAdd(deployment),
  ];
  const last = [
    "Check it all, and write the ad:",
    `${firstflight} doctor`,
    `${firstflight} creative --out creative`,
  ];
  return [...(isRehearsal(study) ? rehearsal : [records, ...apply]), last]
    .map((lines, index) => `${index + 1}. ${lines.join("\n     ")}\n`)
    .join("");
}
