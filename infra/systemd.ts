import { dirname, join } from "node:path";
import type { Part } from "./apply/parts.ts";
import { type Deployment, ownSite, serviceCommands } from "./deployment.ts";
import { zonesOf } from "./dns.ts";
import { ENVIRONMENT_FILE } from "./environment.ts";
import { tcpOptions } from "./tcp.ts";

export type ServiceName = Exclude<Part, "certificates">;
export const unitName = (service: string) => `firstflight-${service}.service`;

/** One word of a unit's setting. `%` starts a specifier. */
const word = (text: string) =>
  /^[\w@+=:,./-]+$/.test(text) ? text : JSON.stringify(text).replaceAll("%", "%%");

/** A setting that takes one path takes no quotes. */
const onePath = (...parts: string[]) => join(...parts).replaceAll("%", "%%");

interface Service {
  description: string;
  command: string[];
  /** Paths within the data folder. The rest of the file system is read-only. */
  writable: string[];
  hidden: string[];
  capability?: "CAP_NET_BIND_SERVICE" | "CAP_NET_ADMIN";
  unit?: string[];
  service?: string[];
}

function unitFile({ account, dataFolder, programs }: Deployment, service: Service): string {
  const paths = (...names: string[]) => names.map((name) => word(`-${join(dataFolder, name)}`)).join(" ");
  const { capability = "" } = service;
  const path = [
    ...new Set([dirname(programs.caddy), "/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"]),
  ].join(":");
  const [program = "", ...args] = service.command.map(word);
  return `${[
    "# Written by `firstflight init`.",
    "[Unit]",
    `Description=${service.description}`,
    "Wants=network-online.target",
    "After=network-online.target",
    "StartLimitIntervalSec=0",
    ...(service.unit ?? []),
    "",
    "[Service]",
    `User=${account.name}`,
    `Environment=${word(`PATH=${path}`)}`,
    ...(service.service ?? []),
    `ExecStart=${[program, ...args.map((arg) => arg.replaceAll("$", () => "$$"))].join(" ")}`,
    "Restart=always",
    "RestartSec=2",
    "# The main process ends its own children, in order.",
    "KillMode=mixed",
    "LimitNOFILE=65536",
    "# A core dump would put viewers' addresses on disk.",
    "LimitCORE=0",
    "UMask=0077",
    `AmbientCapabilities=${capability}`,
    `CapabilityBoundingSet=${capability}`,
    "NoNewPrivileges=yes",
    "ProtectSystem=strict",
    "ProtectHome=read-only",
    `ReadWritePaths=${paths(...service.writable)}`,
    `InaccessiblePaths=${paths(...service.hidden)}`,
    "PrivateTmp=yes",
    "PrivateDevices=yes",
    "ProtectClock=yes",
    "ProtectControlGroups=yes",
    "ProtectHostname=yes",
    "ProtectKernelLogs=yes",
    "ProtectKernelModules=yes",
    "ProtectKernelTunables=yes",
    "LockPersonality=yes",
    "RestrictAddressFamilies=AF_INET AF_INET6 AF_NETLINK AF_UNIX",
    "RestrictNamespaces=yes",
    "RestrictRealtime=yes",
    "RestrictSUIDSGID=yes",
    "SystemCallArchitectures=native",
    "",
    "[Install]",
    "WantedBy=multi-user.target",
  ].join("\n")}\n`;
}

/** The folders that units name. They must exist before a unit starts, or its rule for them is skipped. */
export const serviceFolders = ["caddy", "certificates", "dns", "infra/sites", "lab-ca", "spool", "store"];

const allBut = (...seen: string[]) =>
  ["caddy", "certificates", "dns", "lab-ca", "secrets", "spool", "store"].filter(
    (name) => !seen.includes(name),
  );

/** The units that this data folder runs, by file name. Each sees only its own keys and data. */
export function systemdUnits(deployment: Deployment): [string, string][] {
  const { dataFolder, programs, hosts, study } = deployment;
  const { collector, endpoints, front } = serviceCommands(deployment);
  const environment = `EnvironmentFile=-${onePath(dataFolder, ENVIRONMENT_FILE)}`;
  const servesProbes = ownSite(deployment) !== undefined;
  const services: Record<ServiceName, Service | false> = {
    dns: zonesOf(deployment).length > 0 && {
      description: "Firstflight's name server (Knot)",
      command: [programs.knot, "--config", join(dataFolder, "infra/knot.conf")],
      writable: ["dns"],
      hidden: allBut("dns"),
      capability: "CAP_NET_BIND_SERVICE",
      service: [`WorkingDirectory=${onePath(dataFolder, "dns")}`],
    },
    tcp: servesProbes &&
      tcpOptions(study) !== "" && {
        description: "Firstflight's initial window and congestion control",
        command: ["/bin/sh", join(dataFolder, "infra/tcp.sh")],
        writable: [],
        hidden: allBut(),
        capability: "CAP_NET_ADMIN",
      },
    collector: !hosts.joined && {
      description: "Firstflight's collector and dashboard",
      command: collector,
      writable: ["."],
      // Root runs and installs files from infra/, so no service may change them.
      hidden: [...allBut("secrets", "spool", "store"), "infra"],
      service: [environment],
    },
    endpoints: servesProbes && {
      description: "Firstflight's TLS endpoints",
      command: endpoints,
      writable: ["lab-ca"],
      hidden: [...allBut("certificates", "lab-ca", "secrets"), "secrets/impression-key"],
      capability: "CAP_NET_BIND_SERVICE",
      service: [environment],
    },
    front: !hosts.joined && {
      description: "Firstflight's public front (Caddy)",
      command: front,
      writable: ["caddy"],
      hidden: allBut("caddy"),
      capability: "CAP_NET_BIND_SERVICE",
      unit: ["Conflicts=caddy.service"],
      service: [
        ...["DATA", "CONFIG"].map((kind) => `Environment=${word(`XDG_${kind}_HOME=${dataFolder}`)}`),
        `WorkingDirectory=${onePath(dataFolder, "infra")}`,
      ],
    },
  };
  return Object.entries(services).flatMap(([name, service]): [string, string][] =>
    service ? [[unitName(name), unitFile(deployment, service)]] : [],
  );
}
