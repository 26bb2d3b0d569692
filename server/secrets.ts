import { hash, randomBytes, timingSafeEqual } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newKeyFile } from "./keys.ts";

const MIN_LENGTH = 16;

const secretsFolder = (dataFolder: string) => join(dataFolder, "secrets");

/** Makes the file `secrets/NAME`, for its owner only, unless it is there. Gives its path. */
export function ensureSecret(dataFolder: string, name: string, create = randomSecret): string {
  const path = join(secretsFolder(dataFolder), name);
  if (existsSync(path)) return path;
  mkdirSync(secretsFolder(dataFolder), { recursive: true, mode: 0o700 });
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, create(), { mode: 0o600, flush: true });
  try {
    // Unlike a rename, a link fails if another command got there first, so both use one secret.
    linkSync(draft, path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    rmSync(draft);
  }
  return path;
}

const randomSecret = () => `${randomBytes(32).toString("base64url")}\n`;

/** The secret from the environment variable, or else from the data folder, where it is made on first use. */
export function readSecret(dataFolder: string, name: string, variable: string): string {
  const path = process.env[variable] ? undefined : ensureSecret(dataFolder, name);
  const secret = (path ? readFileSync(path, "utf8") : (process.env[variable] ?? "")).trim();
  if (secret.length >= MIN_LENGTH) return secret;
  throw new Error(
    `${path ?? variable} is too short for a secret. Use at least ${MIN_LENGTH} characters, or remove it to have one made.`,
  );
}

/** In constant time. Digests are compared, since they have one length. */
export const isSecret = (given: string | undefined, secret: string) =>
  timingSafeEqual(hash("sha256", given ?? "", "buffer"), hash("sha256", secret, "buffer"));

/** The bearer secret of `POST /endpoint-report`. */
export const reportSecret = (dataFolder: string) =>
  readSecret(dataFolder, "endpoint-report", "FIRSTFLIGHT_REPORT_SECRET");

export const impressionKeyPath = (dataFolder: string) =>
  ensureSecret(dataFolder, "impression-key", newKeyFile);

/** Makes each secret that `serve` and `endpoints` need, and keeps those that exist. Gives their paths. */
export function createSecrets(dataFolder: string): string[] {
  return [ensureSecret(dataFolder, "endpoint-report"), impressionKeyPath(dataFolder)];
}
