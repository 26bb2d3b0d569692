/** Runs a person's query. ClickHouse's read-only mode stops writes, and the checks here stop what it lets by. */
import { hasCode, QueryError } from "./connection.ts";
import { quoted } from "./parameters.ts";
import type { Store } from "./store.ts";

export interface Caps {
  seconds: number;
  megabytes: number;
}

const MAX_RESULT_ROWS = 1_000_000;
const MAX_RESULT_MB = 64;
/** With its quotes escaped, it must fit the 256 KiB that ClickHouse parses. */
const MAX_QUERY_KB = 100;
const [TIMEOUT_EXCEEDED, MEMORY_LIMIT_EXCEEDED, TOO_MANY_ROWS_OR_BYTES] = [159, 241, 396];

/** Table functions that compute their rows. All others are refused, so that a new one is too. */
const harmless = new Set(["numbers", "zeros", "generate_series", "generateseries", "view"]);
/** Ordinary functions that read a file, load a library, call a model or reach another server. */
const reachingOut = /^(file|catboost.*|ai[a-z]+|hascolumnintable|dict[a-z0-9]+|getserversetting)$/;
const systemTables = ["tables", "columns", "databases", "parts", "functions", "settings", "numbers", "one"];
const describing =
  /^(SHOW TABLES( FROM \w+)?( I?LIKE '[\w%]*')?|SHOW DATABASES|(DESCRIBE|SHOW CREATE) (TABLE|VIEW) (\w+\.)?\w+)$/;

/** Whole numbers beyond 2^53, such as ids, come as text, since a JSON reader would round them. */
export async function readOnlyQuery(
  store: Store,
  query: string,
  caps: Caps,
): Promise<{ columns: string[]; rows: unknown[][] }> {
  if (Buffer.byteLength(query) > MAX_QUERY_KB * 1000)
    throw new Error(`The query is over ${MAX_QUERY_KB} kB. Shorten it.`);
  const sql = await vetted(store, query);
  const settings = {
    max_execution_time: caps.seconds,
    max_memory_usage: caps.megabytes * 1e6,
    max_bytes_ratio_before_external_group_by: 0,
    max_bytes_ratio_before_external_sort: 0,
    max_result_rows: MAX_RESULT_ROWS,
    max_result_bytes: MAX_RESULT_MB * 1e6,
    allow_introspection_functions: 0,
    output_format_json_validate_utf8: 1,
    // Otherwise a count would include the rows that later beacons replaced.
    final: 1,
    readonly: 1,
  };
  // ClickHouse looks at its own clock only between steps.
  const overdue = AbortSignal.timeout(Math.ceil(caps.seconds * 1000) + 1000);
  try {
    const bytes = await store.bytes(sql, "JSONCompactEachRowWithNames", {}, { settings, signal: overdue });
    // ClickHouse counts its own columns, which can be a quarter of their size as text.
    if (bytes.length > MAX_RESULT_MB * 1e6) throw new QueryError("", TOO_MANY_ROWS_OR_BYTES);
    const [columns = [], ...rows] = bytes.toString().split("\n").filter(Boolean).map(parseExactly);
    return { columns: columns as string[], rows };
  } catch (error) {
    if (overdue.aborted || hasCode(error, TIMEOUT_EXCEEDED)) {
      throw new Error(`The query took over ${caps.seconds} s. Narrow it, or raise --max-seconds.`);
    }
    if (hasCode(error, MEMORY_LIMIT_EXCEEDED)) {
      throw new Error(`The query needed over ${caps.megabytes} MB. Narrow it, or raise --max-memory.`);
    }
    if (hasCode(error, TOO_MANY_ROWS_OR_BYTES)) {
      throw new Error(
        `The result is over a million rows or ${MAX_RESULT_MB} MB. Add a LIMIT, or use \`export\`.`,
      );
    }
    throw error;
  }
}

function parseExactly(line: string): unknown[] {
  if (!/\d{16}/.test(line)) return JSON.parse(line);
  const exact = (token: string) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
  return JSON.parse(line.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[-\d][-+.e\d]*/g, exact));
}

/** Gives the query as ClickHouse's own parser spells it, so that what runs is what was checked. */
async function vetted(store: Store, query: string): Promise<string> {
  const settings = { readonly: 1 };
  // A server takes far less text in a parameter than in a statement.
  const [parsed] = await store
    .query<{ sql: string }>(`SELECT formatQuerySingleLine(${quoted(query)}) AS sql`, {}, { settings })
    .catch((error) => {
      error.message = error.message.replace(/[\s:]*In scope SELECT formatQuerySingleLine.*/s, "");
      throw error;
    });
  const sql = parsed?.sql ?? "";
  if (describing.test(sql)) return sql;
  if (!/^\(*(SELECT|WITH|EXPLAIN) /.test(sql))
    refuse("It runs one SELECT, EXPLAIN, DESCRIBE or SHOW TABLES.");

  // Only a plain query can be a subquery: one with INTO OUTFILE or FORMAT cannot.
  await store.command(`EXPLAIN AST SELECT 1 FROM (${sql})`, {}, { settings }).catch((error) => {
    if (/OUTFILE|FORMAT|EXPLAIN/.test(sql))
      refuse("Leave out INTO OUTFILE and FORMAT: use --format, and redirect the output.");
    throw error;
  });
  const [known] = await store.query<{ functions: string[]; sources: string[] }>(
    `SELECT (SELECT groupArray(lower(name)) FROM system.functions) AS functions,
            (SELECT groupArray(lower(name)) FROM system.table_functions) AS sources`,
  );
  // Words are checked and not the syntax tree, which hides some calls, such as the one in `* APPLY file`.
  const tokens = sql.match(/'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`|\w+|\S/gs) ?? [];
  const words = tokens.map((token) => token.replaceAll("`", "").toLowerCase());
  words.forEach((word, index) => {
    if (tokens[index] === "SETTINGS")
      refuse("Leave out SETTINGS: its limits are --max-seconds and --max-memory.");
    const isSource = words[index + 1] === "(" && known?.sources.includes(word) && !harmless.has(word);
    if (isSource || (reachingOut.test(word) && known?.functions.includes(word))) {
      refuse(`It cannot use "${word}", a function that could reach outside them.`);
    }
    if (word === "system" && words[index + 1] === "." && !systemTables.includes(words[index + 2] ?? "")) {
      refuse(`Of the system tables it reads only: ${systemTables.join(", ")}.`);
    }
  });
  return sql;
}

function refuse(rule: string): never {
  throw new Error(`\`sql\` only reads the product's tables. ${rule}`);
}
