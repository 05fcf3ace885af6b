import { expect, test } from "bun:test";
import type { Rule, Touch } from "../../../shared/features/guarded.ts";
import { decide, type Facts } from "./policy.ts";

function ruling(touches: Touch[], more: Partial<Facts> = {}) {
  return decide({
    touches,
    enforcement: "enforced",
    policies: [{ overrides: {} }],
    planning: false,
    ...more,
  });
}

const granted = { overrides: {}, serverGranted: true };

test.each<[Touch[], Partial<Facts>, Rule]>([
  [[], {}, "pass"],
  [["readProject", "readHistory", "writeBuildOutputs"], {}, "pass"],
  [["readDotfiles"], {}, "ask"],
  [["readIgnored"], {}, "ask"],
  [["readOutside"], {}, "ask"],
  [["readProject", "writeProject"], {}, "askOnce"],
  [["writeProject", "writeManifests"], {}, "ask"],
  [["writeDotfiles"], {}, "ask"],
  [["writeIgnored"], {}, "ask"],
  [["writeOutside"], {}, "ask"],
  [["writeGit"], {}, "ask"],
  [["network"], {}, "askOnce"],
  [["network", "writeRemote"], {}, "ask"],
  [["thirdPartyCode"], {}, "ask"],
  [["thirdPartyCode", "writeBuildOutputs"], {}, "ask"],
  [["thirdPartyCode", "writeProject"], {}, "ask"],
  [["projectCode"], {}, "pass"],
  [["projectCode"], { enforcement: "declared" }, "ask"],
  [["readProject"], { enforcement: "declared" }, "pass"],
  [["mcp"], {}, "ask"],
  [["mcp"], { policies: [granted] }, "pass"],
  [["mcp"], { policies: [{ ...granted, overrides: { mcp: "deny" } }] }, "deny"],
  [["mcp"], { policies: [granted, { overrides: {} }] }, "ask"],
  [["writeProject"], { policies: [{ overrides: { writeProject: "pass" } }] }, "pass"],
  [["writeProject", "writeManifests"], { policies: [{ overrides: { writeProject: "pass" } }] }, "ask"],
  [["readProject"], { policies: [{ overrides: { readProject: "ask" } }] }, "ask"],
  [["readDotfiles"], { policies: [{ overrides: { readDotfiles: "pass" } }, { overrides: {} }] }, "ask"],
  [["readProject"], { policies: [{ overrides: {} }, { overrides: { readProject: "deny" } }] }, "deny"],
  [["writeProject"], { planning: true, policies: [{ overrides: { writeProject: "pass" } }] }, "deny"],
  [["writeGit"], { planning: true }, "deny"],
  [["projectCode", "writeBuildOutputs"], { planning: true }, "pass"],
])("%j with %j: %s", (touches, more, rule) => {
  expect(ruling(touches, more).rule).toBe(rule);
});

test("a card names every touch that does not pass, and a refusal only the forbidden", () => {
  const touches: Touch[] = ["readProject", "readDotfiles", "writeProject", "writeProject"];
  expect(ruling(touches).because).toEqual(["readDotfiles", "writeProject"]);
  expect(ruling(touches, { planning: true }).because).toEqual(["writeProject"]);
});
