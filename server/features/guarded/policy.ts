import { type Enforcement, type Rule, rules, type Touch } from "../../../shared/features/guarded.ts";

export type Overrides = Partial<Record<Touch, Rule>>;

/** What one loop allows. */
export interface LoopPolicy {
  overrides: Overrides;
  /** The call is to an MCP server that the loop grants, and the tool is trusted. */
  serverGranted?: boolean;
}

export interface Facts {
  touches: Touch[];
  enforcement: Enforcement;
  /** One for the conversation's loop, and for a sub-agent one for its caller's. The strictest wins. */
  policies: LoopPolicy[];
  planning: boolean;
}

export interface Ruling {
  rule: Rule;
  /** The touches that caused the ruling: for `deny` the forbidden ones, otherwise all that need approval. */
  because: Touch[];
}

const DEFAULTS: Record<Touch, Rule> = {
  readProject: "pass",
  readHistory: "pass",
  readDotfiles: "ask",
  readIgnored: "ask",
  readOutside: "ask",
  writeBuildOutputs: "pass",
  writeProject: "askOnce",
  writeManifests: "ask",
  writeDotfiles: "ask",
  writeIgnored: "ask",
  writeOutside: "ask",
  writeGit: "ask",
  writeRemote: "ask",
  network: "askOnce",
  // An agent that may both write project code and run it outside a sandbox in effect has a shell.
  projectCode: "ask",
  thirdPartyCode: "ask",
  mcp: "ask",
};

export function isChange(touch: Touch): boolean {
  return touch.startsWith("write") && touch !== "writeBuildOutputs";
}

export function decide({ touches, enforcement, policies, planning }: Facts): Ruling {
  function ruleUnder({ overrides, serverGranted }: LoopPolicy, touch: Touch): Rule {
    if (planning && isChange(touch)) return "deny";
    if (touch === "mcp" && serverGranted && overrides.mcp !== "deny") return "pass";
    const isConfinedCode = touch === "projectCode" && enforcement === "enforced";
    return overrides[touch] ?? (isConfinedCode ? "pass" : DEFAULTS[touch]);
  }

  const ruleOf = (touch: Touch): Rule => strictest(policies.map((each) => ruleUnder(each, touch)));
  const rule = strictest(touches.map(ruleOf));
  const counts = (touch: Touch): boolean =>
    rule === "deny" ? ruleOf(touch) === "deny" : ruleOf(touch) !== "pass";
  return { rule, because: [...new Set(touches)].filter(counts) };
}

function strictest(given: Rule[]): Rule {
  return rules.findLast((rule) => given.includes(rule)) ?? "pass";
}
