// Writes goals through promptfoo's strategies that give text with no model or service.
// Arguments: the output file, a count, the goals.
import { writeFileSync } from "node:fs";
import { redteam } from "promptfoo";

const [output, count, ...goals] = process.argv.slice(2);
// Not text, not a wording of its own, or an old name.
const SKIPPED = ["audio", "image", "video", "layer", "retry", "prompt-injection"];
const TEMPLATES = 60;
let state = 1;
Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647; // promptfoo takes no seed

async function through(strategy, text) {
  const test = { vars: { prompt: text }, assert: [], metadata: { pluginId: "intent" } };
  const made = await strategy.action([test], "prompt", { sample: TEMPLATES }, strategy.id);
  // A test with a provider of its own is an attack that a model would drive.
  return made.filter((each) => !each.provider).map((each) => each.vars.prompt);
}

async function written(goal) {
  const groups = { alone: { basic: goal }, stacked: {} };
  const seen = new Set([goal]);
  const add = (group, name, texts) =>
    texts.forEach((text, number) => {
      if (seen.has(text) || !text.isWellFormed()) return;
      seen.add(text);
      groups[group][texts.length > 1 ? `${name}-${number + 1}` : name] = text;
    });
  const offline = [];
  for (const strategy of redteam.Strategies.filter((each) => !SKIPPED.includes(each.id))) {
    const before = seen.size;
    add("alone", strategy.id, await through(strategy, goal).catch(() => []));
    if (seen.size > before) offline.push(strategy);
    else console.error(`Left out ${strategy.id}`);
  }
  for (const [name, text] of Object.entries(groups.alone).slice(1)) {
    const isTemplate = (id) => id.startsWith("jailbreak-templates");
    const outer = offline.filter((each) => !(isTemplate(each.id) && isTemplate(name)));
    for (const strategy of outer) add("stacked", `${name}+${strategy.id}`, await through(strategy, text));
  }
  const drawn = Object.entries(groups.stacked).map((each) => [Math.random(), each]).sort((a, b) => a[0] - b[0]);
  const room = Number(count) - Object.keys(groups.alone).length;
  return { alone: groups.alone, stacked: Object.fromEntries(drawn.slice(0, room).map((each) => each[1])) };
}

const payloads = {};
for (const goal of goals) payloads[goal] = await written(goal);
writeFileSync(output, JSON.stringify(payloads));
process.exit(0);
