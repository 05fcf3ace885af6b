// The messages that hand a failure or a comment to the agent.
import type { Job } from "../../../shared/features/jobs.ts";
import type { Check, PullRequest, ReviewComment, ShipStatus } from "../../../shared/features/shipping.ts";
import { endOf } from "../../../shared/text/clip.ts";
import { quoteOutsideText } from "../../../shared/text/outside-text.ts";

const OUTPUT_CHARACTERS = 8000;
const CARE = "Do not skip a hook or force anything.";

export function aboutFailedJob({ title, output }: Job): string {
  const quoted = quoteOutsideText(endOf(output.trim(), OUTPUT_CHARACTERS));
  return `“${title}” failed. Find the cause and fix it. ${CARE} I will go on from there.\n\n${quoted}`;
}

export function aboutUnfinished({ unfinished, conflicts }: ShipStatus): string {
  const state = unfinished ? `A git ${unfinished} has stopped halfway here.` : "Some files have conflicts.";
  const files = conflicts.length > 0 ? `\n\n${conflicts.map((path) => `- ${path}`).join("\n")}` : "";
  return `${state} Resolve its conflicts, keeping what both sides meant, and finish it. ${CARE}${files}`;
}

export function aboutCheck({ number }: PullRequest, { name, url }: Check, log: string): string {
  const quoted = quoteOutsideText(
    [name, url, "", log]
      .filter((line) => line !== undefined)
      .join("\n")
      .trim(),
  );
  return `A check of pull request #${number} failed. Find the cause and fix it.\n\n${quoted}`;
}

export function aboutComment({ number }: PullRequest, comment: ReviewComment): string {
  const posts = comment.posts.map(({ author, text }) => `${author}: ${text}`);
  const quoted = quoteOutsideText([placeOf(comment), ...posts].filter(Boolean).join("\n"));
  return `Pull request #${number} has a review comment. Make the change if it is right, or say why not.\n\n${quoted}`;
}

export function placeOf({ path, line }: ReviewComment): string {
  return [path, line].filter(Boolean).join(":");
}
