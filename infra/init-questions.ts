import { createServer } from "node:net";
import { networkInterfaces } from "node:os";
import { domainToASCII } from "node:url";
import ipaddr from "ipaddr.js";
import { z } from "zod";
import { isLocalName } from "../common/addresses.ts";
import { freePortRange, listen } from "../common/listen.ts";
import { loadStudy } from "../study/file/load.ts";
import { noSignalBasis, presetNames, retentionDays } from "../study/file/schema.ts";
import { hostname, isNone, name, oneOf, text } from "../study/file/values.ts";
import { type Hosts, hostsSchema, probeDomainFault, usualPorts } from "./deployment.ts";
import type { Prompter, Question } from "./prompter.ts";
import type { Answers } from "./study-file.ts";

export type Flags = Record<string, string | undefined> & { privateCa?: boolean; force?: boolean };

const words = (answer: string) =>
  isNone(answer) ? [] : [...new Set(answer.split(/[\s,;]+/).filter(Boolean))];
const listOf = <T>(item: z.ZodType<T, string>) => z.string().transform(words).pipe(z.array(item));

/** People paste a domain as the address bar shows it. */
export const domain = z
  .string()
  .transform((typed) => domainToASCII(typed.trim().replace(/^https?:\/\/|^\*\.|\/$/gi, "")) || typed)
  .pipe(hostname as z.ZodType<string, string>)
  .refine((host) => host === "localhost" || /\.[a-z][a-z0-9-]+$/.test(host), {
    error: "must be a domain name, such as study.example.org.",
  });
export const addresses = listOf(
  z.union([z.ipv4(), z.ipv6()], { error: "must be IP addresses, such as 192.0.2.10,2001:db8::10." }),
);

/** It needs no privilege. */
const REHEARSAL_PORT = 8443;

/** A rehearsal shares its machine with whatever else runs there. */
async function freePort(usual: number): Promise<number> {
  const server = createServer();
  return listen(server, usual)
    .catch(() => freePortRange(1))
    .finally(() => server.close());
}

/** The flags that shape the study file, and so cannot apply to one that exists. */
export const studyFlags = [
  "domain",
  "probeDomain",
  "operator",
  "contact",
  "retentionDays",
  "basis",
  "preset",
  "name",
  "campaigns",
];
export const flagName = (key: string) => `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

const asker =
  (prompter: Prompter, flags: Flags) =>
  <T>(key: string, field: z.ZodType<T>, more: Pick<Question<T>, "prompt" | "usual"> = {}) =>
    prompter.ask({ flag: flagName(key), given: flags[key], field, ...more });

export async function askStudy(prompter: Prompter, flags: Flags): Promise<Answers> {
  const ask = asker(prompter, flags);
  const preset = loadStudy(await ask("preset", oneOf(presetNames), { usual: "default" }));
  const studyName = await ask("name", name, { usual: preset.name });
  const campaigns = await ask("campaigns", listOf(name as z.ZodType<string, string>));
  const front = await ask("domain", domain, {
    prompt: "The study's domain, such as study.example.org",
    usual: "localhost",
  });
  const local = isLocalName(front);
  // A real study's retention and basis are its operator's decisions.
  prompter.mayAssume = local;
  const probeDomain = await ask("probeDomain", domain, { usual: `probe.${front}` });
  const fault = probeDomainFault(front, probeDomain);
  if (fault) throw new Error(`${fault} Give a --probe-domain of its own, such as probe.${front}.`);
  const operator =
    local && !flags.operator && !flags.contact
      ? undefined
      : {
          name: await ask("operator", text(200), { prompt: "Who runs it? Viewers will read this" }),
          contact: await ask("contact", text(200), { prompt: "Where can viewers reach you" }),
        };
  return {
    preset,
    name: studyName,
    campaigns,
    domain: front,
    probeDomain,
    port: local ? await freePort(REHEARSAL_PORT) : 443,
    operator,
    retentionDays: await ask("retentionDays", retentionDays, {
      prompt: "Delete rows after how many days",
      usual: "180",
    }),
    basis: await ask("basis", noSignalBasis, {
      prompt:
        'Some slots give no consent signal. State your basis for measuring there, or "none" to measure no one',
      usual: "none",
    }),
  };
}

/** `earlier` is what an earlier run was told. */
export async function askHosts(
  prompter: Prompter,
  flags: Flags,
  frontHost: string,
  earlier?: Hosts,
): Promise<Hosts> {
  const ask = asker(prompter, flags);
  const local = isLocalName(frontHost);
  prompter.mayAssume = local;
  // A rehearsal's address and private CA must not carry over into a real study.
  const known = earlier?.front.some(isLocalName) && !local ? undefined : earlier;
  const settled = known?.front.join() ?? (local ? "127.0.0.1" : undefined);
  const front = await ask(
    "address",
    addresses.refine((list) => list.length > 0, { error: "must hold at least one IP address." }),
    settled
      ? { usual: settled }
      : { prompt: "This server's public IP addresses", usual: ownAddresses().join() },
  );
  const endpoints = await ask("endpointsAddress", addresses, { usual: known?.endpoints.join() });
  if (endpoints.some((address) => front.includes(address))) {
    throw new Error("--endpoints-address repeats an --address. For one host, leave it out.");
  }
  const dns = await ask("dns", oneOf(["own", "provider"]), {
    usual: local || endpoints.length > 0 ? "provider" : (known?.dns ?? "own"),
  });
  if (dns === "own" && endpoints.length > 0) {
    throw new Error(
      "--endpoints-address needs --dns provider. With --dns own, add hosts by `firstflight join`.",
    );
  }
  const orNone = <T>(field: z.ZodType<T>) =>
    z.preprocess((answer: string) => (answer && !isNone(answer) ? answer : undefined), field.optional());
  const acmeServer = z.string().refine((url) => hostsSchema.shape.acme_server.safeParse(url).success, {
    error: "must be the https address of an ACME directory.",
  });
  const { collector, admin, passed } = usualPorts;
  return {
    ...known,
    front,
    endpoints,
    private_ca: local || (flags.privateCa ?? known?.private_ca ?? false),
    dns,
    name_server: await ask("nameServer", orNone(domain), { usual: known?.name_server }),
    acme_server: await ask("acmeServer", orNone(acmeServer), { usual: known?.acme_server }),
    ports:
      known?.ports ??
      (local
        ? {
            collector: await freePort(collector),
            admin: await freePort(admin),
            passed: await freePort(passed),
          }
        : usualPorts),
    sites: known?.sites ?? {},
  };
}

export const ownAddresses = () =>
  Object.values(networkInterfaces())
    .flatMap((entries) => entries?.map(({ address }) => address) ?? [])
    .filter((address) => ipaddr.parse(address).range() === "unicast");
