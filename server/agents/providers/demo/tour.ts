import type { DemoSteps } from "./steps.ts";

const WELCOME = `## Welcome to Beckon

I am the **demo agent**: a script, with no model behind it. A real agent works the same way.

- Its replies stream in, like this one.
- When it needs you, a **card** appears here and on your lock screen.

\`\`\`ts
const answer = await askOwner("Which greeting?");
\`\`\`

Here comes a question. Tap a choice, or type your own.`;

const FAREWELL =
  "That is the tour. To do real work, install an agent in **Settings** and start a new conversation.";

const PLAN = `# A plan from the demo agent

1. Ask which greeting you like.
2. Ask leave to write it to a file, and only pretend to.

In plan mode an agent changes nothing until you decide.`;

/** A dot-path, so that the edit needs approval in the default mode too. */
const FILE = ".demo/greeting.ts";

export async function tour(steps: DemoSteps): Promise<void> {
  await steps.think("Someone new. I will show a reply, then a question, then an approval.");
  await steps.say(WELCOME);
  const greeting = await steps.ask("Which greeting should I use?", "The demo's question", {
    Hello: "Plain and friendly",
    Ahoy: "For a ship's log",
    "Good day": "A little formal",
  });
  if (greeting === undefined) return steps.say("The question was closed. Send any message to begin again.");

  await steps.say(
    `You answered: **${greeting}**. Next, an edit that needs your approval. I only pretend to make it.`,
  );
  const allowed = await steps.pretend({
    title: `Edit ${FILE}`,
    kind: "edit",
    content: [{ type: "diff", path: FILE, oldText: program("Hi"), newText: program(greeting) }],
  });
  const outcome = allowed
    ? "Allowed. A real agent would have changed the file."
    : "Denied, so nothing would change.";
  await steps.say(`${outcome}\n\n${FAREWELL}`);
}

export function planTour(steps: DemoSteps): Promise<void> {
  return steps.say(PLAN);
}

/** Shows what a model would be told after a denial with a reason. */
export function acknowledge(steps: DemoSteps, message: string): Promise<void> {
  return steps.say(`Your reason reached me:\n\n${message.replace(/^/gm, "> ")}\n\n${FAREWELL}`);
}

function program(greeting: string): string {
  return `export function greet(name: string): string {\n  return ${JSON.stringify(`${greeting}, `)} + name;\n}\n`;
}
