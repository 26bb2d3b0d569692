import { readdirSync } from "node:fs";
import { countries } from "countries-list";
import { z } from "zod";
import { armSettings } from "./arm-settings.ts";
import { collectorSettings } from "./collector-settings.ts";
import { congestionControls, linkSettings } from "./link-settings.ts";
import {
  amount,
  flag,
  hostname,
  list,
  name,
  oneOf,
  section,
  share,
  statement,
  text,
  webAddress,
  whole,
} from "./values.ts";

export const MAX_ARMS = 60;
export const DEFAULT_PURPOSES = [1, 10];
export const presetFolder = new URL(".", import.meta.resolve("#package/study/presets/default.yaml"));
export const presetNames = readdirSync(presetFolder).map((file) => file.replace(/\.yaml$/, ""));
export const retentionDays = whole(1, 36_500, { d: 1, day: 1, days: 1 });
export const noSignalBasis = statement(500, "the basis");

const port = whole(1, 65_535 - MAX_ARMS - 1);
const country = text(2)
  .transform((code) => code.toUpperCase())
  .refine((code) => code in countries, "must be a country's two-letter code, such as DE.");
const site = section({ name, domain: hostname, port: port.optional(), country: country.optional() });

const timeUnits = { ms: 1, s: 1000, sec: 1000, seconds: 1000 };

export const studySchema = section({
  name,
  preset: oneOf(presetNames).optional(),
  arms: list(armSettings, 1, MAX_ARMS),
  control: name.optional(),
  method: oneOf(["iframe", "fetch"]).default("iframe"),
  order: oneOf(["shuffled", "fixed"]).default("shuffled"),
  cold_probes: flag.default(true),
  arms_per_impression: whole(2, MAX_ARMS + 1).optional(),
  viewer_budget_kb: whole(1, 1e6, { kb: 1, k: 1, mb: 1000 }).optional(),
  timeout_ms: whole(500, 60_000, timeUnits).default(10_000),
  quic_timeout_ms: whole(500, 10_000, timeUnits).optional(),
  repeat_viewers: oneOf(["skip", "probe"]).default("skip"),
  campaigns: list(name, 0, 200).default([]),
  paused: flag.default(false),
  sample: share.default(1),
  retention_days: retentionDays.optional(),
  comparison: section({
    a: name,
    b: name,
    margin_ms: amount(0, 10_000, { ms: 1 }).optional(),
    target_pairs: whole(1, 1e9).optional(),
  }).optional(),
  weights: text(4096).optional(),
  consent: section({
    purposes: list(whole(1, 24), 1, 24).default(DEFAULT_PURPOSES),
    vendor: whole(1, 65_535).optional(),
    no_signal_basis: noSignalBasis.optional(),
  }).prefault({}),
  operator: section({
    name: text(200),
    contact: text(200),
    about: text(2000).optional(),
    url: webAddress.optional(),
    ethics_approval: statement(500, "the approval").optional(),
  }).optional(),
  collector: collectorSettings.prefault({}),
  endpoints: section({
    domain: hostname.default("probe.localhost"),
    port: port.default(8443),
    port_per_arm: flag.default(false),
    sites: list(site, 1, 50).optional(),
    initcwnd: whole(1, 1000).optional(),
    congestion: oneOf(congestionControls).optional(),
    site_choice: oneOf(["random", "nearest"]).optional(),
  }).prefault({}),
  lab: linkSettings.optional(),
  certificates: z.record(name, section({ chain: text(4096), key: text(4096) })).default({}),
});

export type StudyFile = z.output<typeof studySchema>;
