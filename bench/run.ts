import { readdirSync } from "node:fs";
import { Argument, program } from "commander";
import { formatOption } from "../cli/options.ts";
import type { Benchmark } from "./case.ts";

const names = readdirSync(import.meta.dirname).flatMap((file) => /^(.+)\.bench\.ts$/.exec(file)?.[1] ?? []);

program
  .name("npm run -s bench --")
  .addArgument(new Argument("<name>").choices(names))
  .option("--quick", "use smaller inputs", false)
  .addOption(formatOption("table", "json"))
  .parse();

const { quick, format } = program.opts();
const { run }: { run: Benchmark } = await import(`./${program.args[0]}.bench.ts`);
const round = (_key: string, value: unknown) =>
  typeof value === "number" ? Number(value.toPrecision(4)) : value;
const json = JSON.stringify(await run({ quick }), round, 2);
if (format === "json") console.log(json);
else console.table(JSON.parse(json));
