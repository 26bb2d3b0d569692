/** The record of a review, and the audit log that keeps it. */
import { appendFile, mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { toJson } from "../common/text/tables.ts";
import { sha256 } from "./checksums.ts";

export interface Approval {
  release: number;
  reviewer: string;
  approved: string;
  /** The content hash of the draft that was reviewed, and of the release, which lacks only the draft's marks. */
  draft_hash: string;
  content_hash: string;
  /** The seal of the release before, so that a published seal vouches for all earlier releases too. */
  previous: string | null;
  /** A hash of all the above. A paper can cite it. */
  seal: string;
}

export function sealed(fields: Omit<Approval, "seal">): Approval {
  const { release, reviewer, approved, draft_hash, content_hash, previous } = fields;
  const ordered = { release, reviewer, approved, draft_hash, content_hash, previous };
  return { ...ordered, seal: sha256(JSON.stringify(ordered)) };
}

export const approvalText = (approval: Approval): string => toJson(approval);

export interface AuditLine extends Approval {
  archive_sha256: string;
}

export const exportsFolder = (dataFolder: string): string => join(dataFolder, "exports");
export const auditLog = (dataFolder: string): string => join(exportsFolder(dataFolder), "audit.jsonl");

export async function readAuditLog(dataFolder: string): Promise<AuditLine[]> {
  const text = await readFile(auditLog(dataFolder), "utf8").catch((error) => {
    if (error.code === "ENOENT") return "";
    throw error;
  });
  return text.split("\n").flatMap((line, index) => {
    try {
      return line ? [JSON.parse(line)] : [];
    } catch {
      throw new Error(
        `Line ${index + 1} of ${auditLog(dataFolder)} is damaged. Restore it, or give the --seal.`,
      );
    }
  });
}

export async function appendToAuditLog(dataFolder: string, line: AuditLine): Promise<void> {
  await mkdir(exportsFolder(dataFolder), { recursive: true, mode: 0o700 });
  await appendFile(auditLog(dataFolder), `${JSON.stringify(line)}\n`, { flush: true });
}
