import assert from "node:assert/strict";
import { existsSync, globSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { parseStudy } from "../study/file/load.ts";
import { presetNames, studySchema } from "../study/file/schema.ts";
import { suites } from "../study/suites.ts";

const read = (file) => readFileSync(file, "utf8");
const missingFrom = (file, names) => names.filter((name) => !read(file).includes(name));
const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\w\s-]/g, "")
    .trim()
    .replaceAll(" ", "-");

test("every link in the manual leads to a file and a heading", () => {
  const broken = ["README.md", ...globSync("docs/*.md")].flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      const headings = () => [...read(target).matchAll(/^#+ (.+)/gm)].map(([, heading]) => anchorOf(heading));
      return existsSync(target) && (!anchor || headings().includes(anchor)) ? [] : [`${page}: ${link}`];
    }),
  );
  assert.deepEqual(broken, []);
});

test("the references name every page, command, setting, suite and preset", () => {
  assert.deepEqual(missingFrom("README.md", globSync("docs/*.md")), []);
  const commands = readdirSync("cli/commands").map((file) => `\`${file.replace(".ts", "")}`);
  assert.deepEqual(missingFrom("docs/commands.md", commands), []);
  const words = [...Object.keys(studySchema.shape), ...suites.keys(), ...presetNames].map(
    (word) => `\`${word}`,
  );
  assert.deepEqual(missingFrom("docs/study-file.md", words), []);
});

test("every example of a study file loads", () => {
  const examples = ["README.md", ...globSync("docs/*.md")].flatMap((page) =>
    [...read(page).matchAll(/```yaml\n(.+?)```/gs)].map(([, text]) => ({ page, text })),
  );
  assert.ok(examples.length > 0);
  for (const { page, text } of examples) assert.ok(parseStudy(text, page).arms.length > 0);
});
