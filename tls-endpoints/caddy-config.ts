import { PRIME_PATH, quicIdleMs } from "../study/probe-needs.ts";
import { handshakeHeaders } from "./caddy-pages.ts";
import { type Listener, TICKET_SECONDS } from "./listener.ts";

/** Where Caddy gets what it serves. */
export interface CaddyPages {
  /** The Unix socket of `caddyPages`. */
  pagesSocket: string;
  payloadFolder?: string;
}

/** Caddy's JSON for a listener. Only JSON can turn session tickets off. */
export function caddyConfig(listener: Listener, pages: CaddyPages, folder: string): object {
  const { arm, certificates, key, caddyPort } = listener;
  const isQuic = arm.transport === "quic";
  const server = {
    listen: [`127.0.0.1:${caddyPort}`],
    // The router sends a QUIC arm no TCP, so only the start-up proof uses its HTTP/1.1.
    protocols: isQuic ? ["h1", "h3"] : ["h1"],
    idle_timeout: isQuic ? `${quicIdleMs(arm)}ms` : undefined,
    automatic_https: { disable: true },
    tls_connection_policies: [
      {
        protocol_min: `tls${arm.version}`,
        protocol_max: `tls${arm.version}`,
        cipher_suites: arm.version === "1.2" ? [arm.cipher] : undefined,
        curves: [arm.group?.toLowerCase().replace(/^p-(\d+)$/, "secp$1r1")],
        alpn: ["http/1.1"],
        certificate_selection: { any_tag: [arm.definition] },
      },
    ],
    routes: routes(listener, pages),
  };
  return {
    admin: { disabled: true, config: { persist: false } },
    logging: { logs: { default: { writer: { output: "discard" } } } },
    storage: { module: "file_system", root: folder },
    apps: {
      tls: {
        certificates: { load_pem: [{ certificate: certificates, key, tags: [arm.definition] }] },
        // Go gives every ticket a week, so a ticket is ended by forgetting its key.
        session_tickets:
          arm.session === "resumed"
            ? { rotation_interval: `${TICKET_SECONDS / 4}s`, max_keys: 4 }
            : { disabled: true },
        disable_ocsp_stapling: true,
      },
      http: { grace_period: "1s", servers: { [arm.definition]: server } },
    },
  };
}

function routes(listener: Listener, { pagesSocket, payloadFolder }: CaddyPages): object[] {
  const told = Object.entries(handshakeHeaders(listener)).map(([name, value]) => [name, [value]]);
  return [
    {
      match: [{ not: [{ protocol: "http/3" }] }],
      handle: [{ handler: "headers", response: { set: { Connection: ["close"] } } }],
    },
    { match: [{ tls: { handshake_complete: false } }], handle: [{ handler: "vars", early: "true" }] },
    {
      match: [{ method: ["GET", "HEAD"], path: ["/", PRIME_PATH] }],
      handle: [
        {
          handler: "reverse_proxy",
          upstreams: [{ dial: `unix/${pagesSocket}` }],
          headers: { request: { set: Object.fromEntries(told) } },
          // A payload's first bytes leave at once.
          flush_interval: listener.arm.payloadBytes ? -1 : undefined,
        },
      ],
    },
    {
      handle: [
        payloadFolder
          ? { handler: "file_server", root: payloadFolder }
          : { handler: "static_response", status_code: 404 },
      ],
    },
  ];
}
