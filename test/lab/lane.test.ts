import assert from "node:assert/strict";
import { after, test } from "node:test";
import { connect } from "node:tls";
import { REFUSED } from "../../study/wire.ts";
import { labFor } from "./fixture.ts";

test("a row that is judged again does not end the next impression", async () => {
  const study = "name: refused\ncontrol: none\ncold_probes: false\narms: [ecdhe-ecdsa]";
  const lab = await labFor(after, study, { link: "relay" });
  const post = (route, body) =>
    fetch(`${lab.collector.url}/${route}`, { method: "POST", body: JSON.stringify(body) });
  /** A viewer whose one probe is refused. It is scripted, since a browser cannot be made to outrun a report. */
  const viewer = (meanwhile) => ({
    during: (work) => work,
    async visit() {
      const plan = await (await post("plan", { b: 1 })).json();
      await meanwhile(new URL(plan.u[0]).hostname);
      await post("beacon", { t: plan.t, c: 0, p: [[REFUSED, 0]] });
    },
  });

  let servername;
  const first = await lab.impress(viewer((hostname) => (servername = hostname)));
  assert.equal(first.unseen, true);
  const second = await lab.impress(
    viewer(() => {
      const target = { host: "127.0.0.1", port: lab.endpoints.ports[0], servername };
      connect({ ...target, minVersion: "TLSv1.3" }).on("error", () => {});
      return lab.nextRow(({ id, unseen }) => id === first.id && !unseen);
    }),
  );
  assert.notEqual(second.id, first.id);
});
