/** Reads a table of networks, such as APNIC's estimates of their populations. */
import { readSheet } from "../common/sheet/sheet.ts";
import { readNumber } from "../common/sheet/spelling.ts";
import { count } from "../common/text/wording.ts";

/** Such tables run down to networks with a single user. */
const FEWEST_USERS = 100_000;

const columns = {
  asn: {
    aliases: ["as", "as_number"],
    read(text: string): number {
      const [, digits] = /^(?:AS ?)?(\d{1,10})$/i.exec(text) ?? [];
      if (digits) return Number(digits);
      throw new Error("is not a network's number. Write it as AS64500 or 64500.");
    },
  },
  users: { aliases: ["users_est", "population"], read: readUsers },
};

function readUsers(text: string): number {
  // People come whole, so a mark before three digits can only group them.
  const users = readNumber(/^\d{1,3}([.,]\d{3})+$/.test(text) ? text.replace(/\D/g, "") : text, {});
  if (users !== null) return users;
  throw new Error("is missing. Fill it in, or remove the row.");
}

/** The numbers of the networks that are large enough to hide a viewer in. One may have a row for each country. */
export async function readLargeNetworks(file: string): Promise<number[]> {
  const rows = await readSheet(file, columns);
  const large = [...new Set(rows.filter(({ users }) => users >= FEWEST_USERS).map(({ asn }) => asn))];
  if (large.length > 0) return large;
  throw new Error(`${file} has no network of ${count(FEWEST_USERS)} users or more.`);
}
