import { isLocalName } from "../common/addresses.ts";
import { httpsRecords } from "../study/arm-domain.ts";
import { type Deployment, frontOf, sharesPort, sitesOf } from "./deployment.ts";
import { sharedQuicName } from "./dns.ts";

/** Within the data folder: the root of Caddy's own CA, where it is used. */
export const CADDY_ROOT = "caddy/pki/authorities/local/root.crt";

const when = (condition: boolean, text: string) => (condition ? text : "");

/** The public front. It serves a fixed list of routes, and logs nothing about a client. */
export function caddyfile(deployment: Deployment): string {
  const { study, hosts } = deployment;
  const { ports } = hosts;
  const joined = sitesOf(deployment).flatMap(({ isOwn, addresses }) => (isOwn ? [] : addresses));
  const reporters = [...hosts.endpoints, ...joined];
  const { host, port, origin } = frontOf(study);
  const shared = sharesPort(deployment);
  const listenPort = shared ? ports.passed : port;
  const local = isLocalName(host);
  const collector = `reverse_proxy 127.0.0.1:${ports.collector} {
			header_up -Cookie
			header_up -Referer
		}`;

  const proxyProtocol = `
		# The endpoints own port ${port}, and pass on this name's connections with each client's address.
		listener_wrappers {
			proxy_protocol {
				allow 127.0.0.1/32
			}
			tls
		}`;
  const reports = `
	# Only the endpoints' hosts may report, and they need the collector's secret too.
	@reports {
		path /endpoint-report
		remote_ip ${reporters.join(" ")}
	}
	handle @reports {
		${collector}
	}
`;
  const siteFiles = `
	# Each site fetches the study here, with the secret sealed to its own key.
	@sites {
		path /sites/*
		remote_ip ${joined.join(" ")}
	}
	handle @sites {
		uri strip_prefix /sites
		root * sites
		file_server
	}
`;
  const links = sitesOf(deployment).map(
    (site) => `<https://${sharedQuicName(site.study)}>; rel=dns-prefetch`,
  );
  const prefetch = `
	# So that the viewer's resolver has QUIC's HTTPS record before the first probe needs it.
	header /plan Link "${links.join(", ")}"
`;
  const redirect = `
# Port 80 also answers ACME challenges.
http://${host} {
	redir ${origin}/notice
}
`;

  return `# Written by \`firstflight init\`. Needs Caddy 2.10 or newer.
{
	admin off
	persist_config off
	skip_install_trust
	auto_https disable_redirects
	https_port ${listenPort}${when(Boolean(hosts.acme_server), `\n\tacme_ca ${hosts.acme_server}`)}

	# Even with access logs off, Caddy logs clients' addresses when a request, a handshake or an
	# ACME challenge fails. So only the loggers that get and renew certificates may speak.
	log default {
		include tls.obtain tls.renew
	}

	servers ${when(shared || local, "127.0.0.1")}:${listenPort} {
		protocols h1 h2
		timeouts {
			read_header 15s
			read_body 15s
			idle 1m
		}${when(shared, proxyProtocol)}
	}
}

https://${host}:${listenPort} {${when(shared || local, "\n\tbind 127.0.0.1")}${when(hosts.private_ca, "\n\ttls internal")}
	header {
		-Server
		-Via
	}
${when(httpsRecords(study).length > 0 && !local, prefetch)}
	@public path / /notice /notice/ /probe.js /ad/* /image/* /plan /beacon
	handle @public {
		${collector}
	}
${when(reporters.length > 0, reports)}${when(joined.length > 0, siteFiles)}
	handle {
		respond 404
	}
}
${when(!local, redirect)}`;
}
