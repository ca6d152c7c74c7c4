// The cluster's state, and what to do about anything that is wrong.
import { call } from "./api.js";
import { fill, h, table, trouble, whileShown } from "./dom.js";
import { capital, number, plural, sentence, when } from "./words.js";

const REFRESH_MILLISECONDS = 3000;

export async function healthPage() {
  const [report, errors] = [h("div.document.inner"), trouble()];
  const refresh = async () => {
    const status = await call("Operations/Status").catch((error) => void fill(errors, error.message));
    if (status) fill(errors);
    fill(report, status && describe(status));
  };
  await refresh();
  whileShown(report, REFRESH_MILLISECONDS, refresh);
  return h("div.document", {}, h("h1", {}, "Health"), errors, report);
}

const state = (isWell, text) => h(isWell ? "span" : "strong.alarm", {}, text);

const describe = (status) => [
  h(status.ready ? "p.good" : "p.error", {},
    h("strong", {}, status.ready ? "Ready" : "Not ready"),
    `: ${plural(status.records, "record")} in ${plural(status.shards, "shard")}, with model ${status.model_id}.`,
    status.withdrawn > 0 && ` ${number(status.withdrawn)} more are withdrawn.`,
    !status.settled && " Replicas are starting, moving or away.",
    status.next_model_id && ` Changing to model ${status.next_model_id}: ${number(status.reextracted)} records are ready.`),
  status.problems.map((each) => h("p.warning", {}, sentence(each))),
  h("h2", {}, "Nodes"),
  table("Nodes", ["Node", "Address", "State", "Mirror", "Extractors>", "Disk free>"], status.nodes.map((node) => [
    node.name, node.address, state(node.up, (node.up ? "Up" : "Down") + (node.draining ? ", draining" : "")),
    node.mirror ? "Yes" : "No", node.extractors, `${(node.disk_free_bytes / 2 ** 30).toFixed(1)} GiB`,
  ])),
  h("h2", {}, "Shards"),
  table("Shards", ["Shard", "Node", "State", "In sync", "Records>"], status.copies.map((copy) => [
    `${copy.shard}/${copy.shards}`, copy.node, state(copy.state === "serving", capital(copy.state.replace("_", " "))),
    state(copy.in_sync, copy.in_sync ? "Yes" : "No"), number(copy.records),
  ])),
  h("h2", {}, "Counties' imports"),
  status.feeds.length
    ? table("Imports", ["Agency", "Last import (UTC)", "Last change"],
      status.feeds.map((feed) => [feed.agency, when(feed.last_import), when(feed.last_change)]))
    : h("p.note", {}, "Nothing has been enrolled yet."),
];
