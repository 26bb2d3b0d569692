import { isLocalName } from "../common/addresses.ts";
import { DEFAULT_VIEWER_BUDGET_KB, Deck } from "../study/deck.ts";
import { parseStudy, presetText } from "../study/file/load.ts";
import { readSettings } from "../study/file/yaml-text.ts";
import type { Study } from "../study/study.ts";
import { publicKeyTypes } from "./deployment.ts";

export interface Answers {
  /** The preset to start from. */
  preset: Study;
  name: string;
  domain: string;
  probeDomain: string;
  port: number;
  operator?: { name: string; contact: string };
  retentionDays: number;
  basis?: string;
  campaigns: string[];
}

/** JSON is YAML too, and keeps any text as text. */
const value = (text: unknown) => JSON.stringify(text);

/** The preset's arms that a public study cannot have, as public CAs do not sign their keys. */
export const unsignedArms = ({ preset, domain }: Answers) =>
  isLocalName(domain) ? [] : preset.arms.filter(({ key }) => !publicKeyTypes[key]).map(({ id }) => id);

/** Settings that take the place of the preset's, and leave those arms out. */
function withoutArms({ name }: Study, unwanted: string[]): string {
  const { arms, control, comparison } = readSettings(presetText(name), name).settings;
  const isWanted = (entry: unknown) =>
    parseStudy(value({ name, arms: [entry] }), name).arms.every(({ id }) => !unwanted.includes(id));
  return [
    `# The preset's arms, less ${unwanted.join(", ")}: no public CA signs such keys. \`firstflight demo\` can measure them.`,
    "arms:",
    ...(arms as unknown[]).filter(isWanted).map((entry) => `  - ${value(entry)}`),
    ...Object.entries({ control, comparison }).flatMap(([key, given]) =>
      given ? `${key}: ${value(given)}` : [],
    ),
    "",
  ].join("\n");
}

/** The least `viewer_budget_kb`, in steps of 50, that lets a viewer take each of the preset's arms. */
function viewerBudget(preset: Study): number {
  for (let kb = preset.viewer_budget_kb ?? DEFAULT_VIEWER_BUDGET_KB; ; kb += 50) {
    try {
      new Deck({ ...preset, viewer_budget_kb: kb, arms_per_impression: undefined });
      return kb;
    } catch {}
  }
}

/** A commented study file. */
export function studyFile(answers: Answers): string {
  const { preset, name, domain, probeDomain, port, operator, retentionDays, basis, campaigns } = answers;
  const local = isLocalName(domain);
  const arms = preset.arms.filter(({ id }) => id !== preset.control?.b);
  const keyTypes = local ? [] : [...new Set(arms.map(({ key }) => key))].filter((key) => publicKeyTypes[key]);
  const certificates = keyTypes.map(
    (key) => `  ${key}:\n    chain: certificates/${key}.chain.pem\n    key: certificates/${key}.key.pem\n`,
  );
  const unsigned = unsignedArms(answers);
  const ifSet = (isSet: unknown) => (isSet ? "" : "# ");

  return `# A Firstflight study. docs/study-file.md lists every setting.
# The collector and the endpoints follow edits. After changing the arms, "endpoints" or a certificate,
# run \`firstflight apply\` again.
name: ${value(name)}

# The TLS configurations to measure. For others, add a list under "arms". This preset has:
${arms.map(({ id, label }) => `#   ${id}: ${label}\n`).join("")}preset: ${preset.name}
${unsigned.length > 0 ? withoutArms(preset, unsigned) : ""}
# The most traffic that one viewer is asked for. If the arms need more, each viewer takes only some of them.
viewer_budget_kb: ${viewerBudget(preset)}

# Labels that tell placements apart, for \`firstflight creative --campaign\`.
campaigns: ${value(campaigns)}

# true stops all measuring within a second. "sample" is the share of viewers to measure.
paused: false
sample: 1

# Rows older than this many days are deleted for good. Export what you publish before then.
retention_days: ${retentionDays}

# After a change here, run \`firstflight creative\` again: zips and JavaScript tags carry these settings.
consent:
  # The TCF purposes that a viewer must have agreed to, and your vendor id if you have one.
  purposes: ${value(preset.consent.purposes)}
  # vendor: 1234
  # Your basis for measuring in slots that give no consent signal. Without one, nobody there is measured.
  ${ifSet(basis)}no_signal_basis: ${value(basis ?? "The basis, in words that viewers will read")}

# The notice page shows these to viewers.
${ifSet(operator)}operator:
  ${ifSet(operator)}name: ${value(operator?.name ?? "Who runs the study")}
  ${ifSet(operator)}contact: ${value(operator?.contact ?? "An email address")}
  # about: "What the study is for"
  # url: https://example.org/project
  # ethics_approval: "The board and its reference"

collector:
  url: https://${domain}${local ? `:${port}` : ""}
  # Caddy, which tells the collector each client's address for its flood cap. Addresses are never stored.
  trusted_proxies: ["127.0.0.1", "::1"]
  # To keep each viewer's country, name a database in MaxMind's format.
  # country_database: country.mmdb
  # Ad checkers and crawlers run in data centres, and would count as viewers. A database in the same
  # format, which marks hosting providers, leaves them out of results. See docs/collector.md.
  # hosting_database: hosting.mmdb

endpoints:
  # Each probe has a fresh name under this domain. Use it for nothing else.
  domain: ${probeDomain}
  port: ${port}
  # The server's initial TCP window, in segments, and its congestion control. They decide what a large chain
  # costs. \`firstflight apply\` sets them; without them the machine's own stand, usually 10 and cubic.
  # initcwnd: 10
  # congestion: cubic

# A wildcard certificate for each key type; \`firstflight apply\` gets them. Renewed files load by themselves.
# An arm with none here gets a lab certificate, which viewers' browsers refuse.
certificates:
${certificates.join("")}`;
}
