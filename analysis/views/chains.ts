import type { Store } from "../../store/store.ts";
import { type ChainShape, chainInWords } from "../../study/chain-shape.ts";
import { armEndings } from "../queries/measures.ts";
import type { Question } from "../question/question.ts";
import { scopeOf } from "../question/scope.ts";
import { sizeOf } from "../statistics/histogram.ts";
import { framed } from "./answer.ts";
import { timedGroups } from "./timed-groups.ts";
import type { Grouped, View } from "./view.ts";

export interface ChainRow extends Grouped {
  definition: string;
  /** Probes that were planned with this definition. */
  n: number;
  /** These two are null where the chain was not recorded. */
  bytes: number | null;
  certificates: number | null;
  chain: string;
}

export const bytesIn = (shape?: ChainShape) => shape?.reduce((sum, { bytes }) => sum + bytes, 0);

export async function chains(store: Store, question: Question): Promise<View<ChainRow>> {
  const scope = await scopeOf(store, question);
  const { frame, groups } = await timedGroups(scope, [], {
    measure: armEndings(question),
    keep: ["definition"],
  });
  const rows = groups.map(({ head, key: { definition = "" }, histogram }) => {
    const shape = scope.chains.get(definition);
    return {
      ...head,
      definition,
      n: sizeOf(histogram),
      bytes: bytesIn(shape) ?? null,
      certificates: shape?.length ?? null,
      chain: chainInWords(shape),
    };
  });
  return framed(scope, { name: "chains", title: "Certificate chains served", rows, ...frame });
}
