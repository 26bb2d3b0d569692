/** The way from a question to its printed answer, for `report`, `compare` and `budget`. */
import type { Command } from "commander";
import type { Question } from "../analysis/question/question.ts";
import type { View, ViewName } from "../analysis/views/view.ts";
import { isFileFormat } from "../common/text/row-chunks.ts";
import { withStore } from "./options.ts";
import { formatOf, lookOf } from "./output-options.ts";
import { writeResult } from "./print.ts";
import { questionOf } from "./question-options.ts";

/** Several views make sense only as HTML. */
export async function showViews(command: Command, names: ViewName[], more: Question = {}): Promise<void> {
  const { out } = command.opts();
  const [question, format] = [{ ...(await questionOf(command)), ...more }, formatOf(command)];
  const [{ views }, { chunksOf, formatView, htmlOf }, { figureOf }] = await Promise.all([
    import("../analysis/views/all.ts"),
    import("../analysis/output/formats.ts"),
    import("../analysis/figures/figure.ts"),
  ]);
  const answers = await withStore(command, (store) =>
    Promise.all(names.map((name) => views[name](store, question))),
  );
  const [first] = answers as [View<object>];
  const look = lookOf(command);
  if (format === "html")
    await writeResult(
      await htmlOf(
        answers.filter((view) => view === first || view.name !== "curve" || view.rows.length > 0),
        look,
      ),
      out,
    );
  else if (isFileFormat(format)) await writeResult(chunksOf(first, format), out);
  else
    await writeResult(await formatView(first, format, look, out ? undefined : process.stdout.columns), out);

  if (look.bare && ["svg", "png", "pdf"].includes(format)) console.error(figureOf(first, look).description);
  else if (first.name !== "quality" || first.rows.length === 0 || format !== "table")
    for (const warning of first.warnings) console.error(warning);
}
