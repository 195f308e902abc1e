// Answer a batch of questions with the npm tools' own code: JSON in, JSON out.
import { readFileSync } from "node:fs";

const tools = new URL("../../.tools/node_modules/@cobusgreyling/", import.meta.url);
const { checkGate } = await import(new URL("loop-gate/dist/gate.js", tools));
const { pathsOverlap } = await import(new URL("loop-worktree/dist/lock.js", tools));

const questions = {
  // The paths that one glob denies, or null if loop-gate crashes on it.
  denied(glob, paths) {
    try {
      return checkGate({ config: { denylist: [glob] }, action: "commit", paths }).matchedPaths;
    } catch {
      return null;
    }
  },
  trigger: (config, action, paths) => checkGate({ config, action, paths }).trigger,
  overlaps: (held, asked) => held.some((glob) => pathsOverlap(asked, glob)),
};

const batch = JSON.parse(readFileSync(0, "utf8"));
console.log(JSON.stringify(batch.map(([name, ...args]) => questions[name](...args))));
